#pragma once

#include <string>

#include "model/network_config.h"
#include "model/tensor_file.h"
#include "model/zipformer/zipformer.h"
#include "support/reference.h"
#include "support/tensors.h"

namespace jebena {

// The reference encoder, and its three utterances as one batch.
struct ReferenceEncoder {
  static constexpr double kOutputLimit = 2e-4, kGradientLimit = 5e-4;
  static constexpr const char *kUtterances[] = {"short", "odd", "long"};

  explicit ReferenceEncoder(Device &on, bool causal = false)
      : device(on),
        file(causal ? "model/zipformer_causal.safetensors" : "model/zipformer.safetensors"),
        root(on, source, &store) {
    config.architecture.causal = causal;
  }

  Tensor Packed(const std::string &name) const {
    std::vector<Index> lengths;
    std::vector<float> values;
    for (const std::string utterance : kUtterances) {
      const std::vector<float> part = file.Floats(utterance + "/" + name);
      values.insert(values.end(), part.begin(), part.end());
      lengths.push_back(file.Shape(utterance + "/" + name)[0]);
    }
    const Layout layout(device, lengths);
    return Tensor::FromHost(device, {layout.NumFrames(), Size(values) / layout.NumFrames()}, values,
                            layout);
  }

  void ExpectMatch(const Tensor &actual, const std::string &name) const {
    EXPECT_TRUE(AllNear(actual.ToHost(), Packed(name).ToHost(), kOutputLimit)) << name;
  }

  void ExpectOutputsAndGradientsMatch(const Context &context) const {
    const auto encoder = config.BuildEncoder(root);
    const Tensor input = Packed("input").WithGradient();
    Tape tape;
    const Tensor output = (*encoder)(input, context);
    ExpectMatch(output, "output");
    output.Grad().Add(Packed("loss_weight"));
    tape.Backward();

    const std::vector<Matrix> input_gradients = input.Grad().Take().Unpack();
    for (Index u = 0; u < 3; ++u)
      EXPECT_TRUE(AllNearRelative(input_gradients[u].Values(),
                                  file.Floats(kUtterances[u] + std::string("/input_grad")),
                                  kGradientLimit));
    for (const auto &[name, parameter] : store.parameters)
      EXPECT_TRUE(AllNearRelative(parameter.Grad().Sum().ToHost(), file.Floats("grad/" + name),
                                  kGradientLimit))
          << name;
    Index num_stored = 0;
    for (const std::string &name : file.File().Names())
      num_stored += name.find('/') == std::string::npos ? 1 : 0;
    EXPECT_EQ(Size(store.parameters), num_stored);
  }

  Device &device;
  Reference file;
  ParameterSource source = StoredParameters(file.File());
  ParameterStore store;
  Scope root;
  NetworkConfig config = NetworkConfig::Parse(R"(
      --embed-channels=4,6,8
      --num-encoder-layers=2,1,2,1,1,1
      --encoder-dim=16,20,24,32,28,20
      --feedforward-dim=20,26,24,28,22,26
      --num-heads=2,2,3,4,2,2
      --cnn-module-kernel=15,9,7,5,7,9
      --query-head-dim=5
      --value-head-dim=3
      --pos-dim=12)",
                                              "the test");
};

}  // namespace jebena
