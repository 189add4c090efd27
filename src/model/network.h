#pragma once

#include <memory>
#include <optional>

#include "lm/token_bigram.h"
#include "model/encoder.h"
#include "model/heads/heads.h"

namespace jebena {

// An encoder and its heads. Outside training, threads may share one.
struct Network {
  // Throws if the configuration is unusable.
  Network(Device &device, const NetworkConfig &network_config, const ParameterSource &source);

  Device &GetDevice() const { return store.parameters.front().tensor.GetDevice(); }
  // The store's variables, less batch norm's running statistics.
  std::vector<NamedTensor> TrainedParameters() const;
  Index NumParameters() const;
  // The encoder's output for a batch of features, each [frames, config.InputDim()].
  Tensor Encode(const std::vector<Matrix> &features, const Context &context = {}) const;

  NetworkConfig config;
  ParameterStore store;
  std::unique_ptr<const Encoder> encoder;
  std::optional<TransducerHead> transducer;
  std::unique_ptr<const CtcHead> ctc;
  // Of a network trained with MMI, whose CTC head gives scores that are meant to be added to it.
  std::optional<TokenBigram> bigram;
};

// Fresh parameters in which blank's output biases start `blank_bias` higher. A model that begins
// by emitting little is slower to learn its transcripts by heart and ignore the audio.
ParameterSource FreshNetworkParameters(std::uint64_t seed, float blank_bias);

}  // namespace jebena
