#include "model/network.h"

#include "model/heads/head_families.h"
#include "nn/layers/norm_layer.h"

namespace jebena {

Network::Network(Device &device, const NetworkConfig &network_config, const ParameterSource &source)
    : config(network_config) {
  config.Check();
  const Scope root(device, source, &store);
  encoder = config.BuildEncoder(root);
  if (config.has_transducer) transducer.emplace(root, config, encoder->OutputDim());
  if (config.has_ctc) ctc = MakeCtcHead(root, config, encoder->OutputDim());
}

std::vector<NamedTensor> Network::TrainedParameters() const {
  std::vector<NamedTensor> trained;
  for (const NamedTensor &parameter : store.Variables())
    if (!NormLayer::IsRunningStatistic(parameter.name)) trained.push_back(parameter);
  return trained;
}

Index Network::NumParameters() const {
  Index count = 0;
  for (const NamedTensor &parameter : store.parameters)
    if (!NormLayer::IsRunningStatistic(parameter.name)) count += parameter.tensor.NumElements();
  return count;
}

Tensor Network::Encode(const std::vector<Matrix> &features, const Context &context) const {
  return (*encoder)(Tensor::Pack(GetDevice(), features, config.InputDim()), context);
}

ParameterSource FreshNetworkParameters(std::uint64_t seed, float blank_bias) {
  return [fresh = FreshParameters(seed), blank_bias](const ParameterRequest &request) {
    std::vector<float> values = fresh(request);
    if (IsOutputBias(request.name)) values[0] += blank_bias;
    return values;
  };
}

}  // namespace jebena
