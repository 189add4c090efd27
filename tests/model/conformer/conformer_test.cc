#include "model/conformer/conformer.h"

#include <cmath>

#include "base/strings.h"
#include "model/network.h"
#include "model/tensor_file.h"
#include "nn/layers/relative_attention.h"
#include "nn/ops/copy_channels.h"
#include "nn/ops/layer_norm.h"
#include "nn/ops/wide_conv2d.h"
#include "support/reference.h"
#include "support/tensors.h"

namespace jebena {
namespace {

// A reference Conformer with its output layer, and some of its utterances as one batch.
struct ReferenceConformer {
  static constexpr double kLimit = 2e-5, kRelativeGradientLimit = 5e-5;

  ReferenceConformer(Device &on, bool has_batch_norm, std::vector<std::string> names)
      : device(on),
        has_log_softmax(has_batch_norm),
        utterances(std::move(names)),
        file(has_batch_norm ? "model/conformer.safetensors"
                            : "model/conformer_layernorm.safetensors"),
        root(on, source, &store),
        encoder(root, Config(has_batch_norm), {80, 1, false}),
        head(root / "encoder_output_layer.1", {11, encoder.OutputDim()}) {}

  static ConformerConfig Config(bool has_batch_norm) {
    return has_batch_norm ? ConformerConfig{{20, 20}, 2, 20, 28, 4, 7, NormKind::kBatch}
                          : ConformerConfig{{12, 12}, 2, 12, 18, 2, 7};
  }

  std::vector<float> Joined(const std::string &name) const {
    std::vector<float> values;
    for (const std::string &utterance : utterances)
      for (const float value : file.Floats(utterance + "/" + name)) values.push_back(value);
    return values;
  }

  // The reference's loss is a weighted sum of the head's output, or of its log-softmax.
  Tensor LossGradient(const Tensor &logits) const {
    std::vector<float> gradient = Joined("loss_weight");
    const std::vector<float> z = logits.ToHost();
    for (Index first = 0; has_log_softmax && first < Size(z); first += logits.NumCols()) {
      double norm = 0, total = 0;
      for (Index i = first; i < first + logits.NumCols(); ++i) {
        norm += std::exp(z[i]);
        total += gradient[i];
      }
      for (Index i = first; i < first + logits.NumCols(); ++i)
        gradient[i] -= static_cast<float>(total * std::exp(z[i]) / norm);
    }
    return Tensor::Activations(device, logits.GetShape(), gradient, logits.GetLayout());
  }

  void ExpectMatch(const Context &context) const {
    const std::string prefix = context.training ? "train/" : "";
    const auto expected = [&](const std::string &name) {
      return context.training ? file.Floats(prefix + name) : Joined(name);
    };
    std::vector<Index> lengths;
    for (const std::string &name : utterances) lengths.push_back(file.Shape(name + "/input")[0]);
    const Layout layout(device, lengths);
    const Tensor input =
        Tensor::FromHost(device, {layout.NumFrames(), 80}, Joined("input"), layout).WithGradient();
    Tape tape;
    const Tensor output = encoder(input, context), logits = head(output);
    EXPECT_TRUE(AllNear(output.ToHost(), expected("output"), kLimit));
    logits.Grad().Add(LossGradient(logits));
    tape.Backward();

    EXPECT_TRUE(AllNearRelative(input.Grad().Take().ToHost(), expected("input_grad"),
                                kRelativeGradientLimit));
    for (const auto &[name, parameter] : store.parameters) {
      if (NormLayer::IsRunningStatistic(name)) {
        EXPECT_TRUE(AllNear(parameter.ToHost(), file.Floats(prefix + name), kLimit)) << name;
        continue;
      }
      const std::vector<float> actual = parameter.Grad().Sum().ToHost();
      const std::vector<float> wanted = file.Floats(prefix + "grad/" + name);
      // Batch statistics cancel this bias. What rounding leaves of its gradient has no scale of its
      // own, so it is held against the gradient of the filter beside it.
      const bool cancels = context.training && EndsWith(name, "depthwise_conv.bias");
      float scale = 0;
      for (const float value :
           cancels ? file.Floats("train/grad/" + name.substr(0, name.rfind('.')) + ".weight")
                   : wanted)
        scale = std::max(scale, std::abs(value));
      EXPECT_TRUE(AllNear(actual, wanted, kRelativeGradientLimit * scale)) << name;
    }
  }

  Device &device;
  bool has_log_softmax;
  std::vector<std::string> utterances;
  Reference file;
  ParameterSource source = StoredParameters(file.File());
  ParameterStore store;
  Scope root;
  Conformer encoder;
  LinearLayer head;
};

TEST_ON_EACH_DEVICE(Conformer, WithLayerNormMatchesTheReference) {
  ReferenceConformer(device, false, {"short", "odd"}).ExpectMatch({});
}

TEST_ON_EACH_DEVICE(Conformer, WithBatchNormMatchesTheReference) {
  ReferenceConformer(device, true, {"short", "odd", "long"}).ExpectMatch({});
  Context training;
  training.training = true;
  ReferenceConformer(device, true, {"long"}).ExpectMatch(training);
}

TEST(Conformer, FrameCountsAgreeWithWhatItComputes) {
  const ReferenceConformer reference(CpuDevice(), false, {});
  const Conformer &encoder = reference.encoder;
  const std::vector<Index> lengths{0, 1, 6, 7, 10, 11, 40};
  const Layout output = encoder(RandomFrames(CpuDevice(), lengths, {80}, 1), {}).GetLayout();
  for (Index u = 0; u < Size(lengths); ++u) {
    EXPECT_EQ(output.Length(u), encoder.OutputFrames(lengths[u]));
    EXPECT_EQ(encoder.OutputFrames(encoder.InputFramesFor(u + 1)), u + 1);
    EXPECT_EQ(encoder.OutputFrames(encoder.InputFramesFor(u + 1) - 1), u);
  }
}

TEST(Conformer, TheLargeSizeWithBatchNormIsIcefalls) {
  NetworkConfig config;
  config.architecture = Architecture::OfSize("large");
  config.architecture.encoder = "conformer";
  config.architecture.Of<ConformerConfig>().norm = NormKind::kBatch;
  config.has_transducer = false;
  config.has_ctc = true;
  const ParameterSource zeros = [](const ParameterRequest &request) {
    return std::vector<float>(NumElementsOf(request.shape));
  };
  EXPECT_EQ(Network(*MakeShapeOnlyDevice(), config, zeros).NumParameters(), 83'488'404);
}

TEST_OF_GRADIENTS(ConformerOps, Gradients) {
  using Inputs = const std::vector<Tensor> &;
  const Tensor x = RandomFrames(device, {2, 0, 3}, {6}, 1);
  const Tensor weight = RandomTensor(device, {6}, 2), bias = RandomTensor(device, {6}, 3);
  ExpectGradientsMatchFiniteDifferences(
      [](Inputs in) {
        return Swish(CopyChannels({in[0], 1, 3}));
      },
      {x});
  ExpectGradientsMatchFiniteDifferences([](Inputs in) { return LayerNorm(in[0], in[1], in[2]); },
                                        {x, weight, bias});
  ExpectGradientsMatchFiniteDifferences(
      [](Inputs in) {
        const ChannelStatistics unused{in[1].Clone(), in[1].Clone()};
        return BatchNorm(in[0], in[1], in[2], unused, true);
      },
      {x, weight, bias});
  ExpectGradientsMatchFiniteDifferences(
      [](Inputs in) { return BiasQueries(in[0], in[1], in[2]); },
      {x, RandomTensor(device, {1, 2}, 4), RandomTensor(device, {1, 2}, 5)});
}

TEST_ON_EACH_DEVICE(WideConv2d, MatchesTheDirectConvolution) {
  for (const Conv2dStrides strides : {Conv2dStrides{2, 2}, Conv2dStrides{1, 2}}) {
    const auto run = [&](auto convolve) {
      const Tensor x = RandomFrames(device, {8, 2, 0, 5}, {6, 3}, 1).WithGradient();
      const Tensor weight = RandomTensor(device, {4, 3, 3, 3}, 2).WithGradient();
      const Tensor bias = RandomTensor(device, {4}, 3).WithGradient();
      Tape tape;
      const Tensor y = convolve(x, weight, bias, strides);
      y.Grad().Add(y.Clone());
      tape.Backward();
      std::vector<float> all;
      for (const Tensor &part : {y, x.Grad().Take(), weight.Grad().Take(), bias.Grad().Take()})
        for (const float value : part.ToHost()) all.push_back(value);
      return all;
    };
    EXPECT_TRUE(AllNearRelative(run(WideConv2d), run(Conv2d), 1e-6));
  }
}

}  // namespace
}  // namespace jebena
