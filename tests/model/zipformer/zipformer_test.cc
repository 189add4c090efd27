#include "model/zipformer/zipformer.h"

#include "model/network.h"
#include "model/reference_encoder.h"
#include "nn/ops/residual.h"
#include "nn/ops/shape_ops.h"
#include "support/tensors.h"

namespace jebena {
namespace {

TEST_ON_EACH_DEVICE(Zipformer, OutputsAndGradientsMatchTheReference) {
  ReferenceEncoder(device).ExpectOutputsAndGradientsMatch({});
}

TEST_ON_EACH_DEVICE(Zipformer, IntermediatesMatchTheReference) {
  ReferenceEncoder reference(device);
  const ZipformerConfig &config = reference.config.architecture.Of<ZipformerConfig>();
  reference.ExpectMatch(Subsampling(reference.root / "encoder_embed", config, {80, 1, false})(
                            reference.Packed("input"), {}),
                        "embed");
  Tensor x = reference.Packed("embed");
  for (Index s = 0; s < config.NumStacks(); ++s) {
    const ZipformerStack stack(reference.root / "encoder.encoders" / std::to_string(s), config, s,
                               /*causal=*/false);
    x = stack(ResizeChannels(x, stack.Dim()), {});
    reference.ExpectMatch(x, "stack" + std::to_string(s));
  }

  const Scope layer = reference.root / "encoder.encoders.0.layers.0";
  x = reference.Packed("embed");
  const AttentionLayout layout(x.GetLayout(), x.GetLayout());
  const StackFrames frames{layout, EncodeOffsets(layout, config.pos_dim, {}, 0)};
  const AttentionWeights weights = AttentionWeightsModule(
      layer / "self_attn_weights", config.Stack(0), config.pos_dim)(x, frames, {});
  const auto add_checked = [&](const Tensor &branch, const std::string &name) {
    reference.ExpectMatch(branch, "stack0.layer0." + name);
    x = AddBranch(x, branch);
  };
  add_checked(FeedForward(layer / "feed_forward1", 16, 15)(x, {}, {}), "feed_forward1");
  add_checked(NonlinearAttention(layer / "nonlin_attention", 16)(x, weights, frames, {}),
              "nonlin_attention");
  add_checked(SelfAttention(layer / "self_attn1", config.Stack(0))(x, weights, frames, {}),
              "self_attn1");
  add_checked(ConvolutionModule(layer / "conv_module1", config.Stack(0))(x, frames, {}),
              "conv_module1");
}

TEST_ON_EACH_DEVICE(Zipformer, AnUtteranceDoesNotDependOnItsBatch) {
  ReferenceEncoder reference(device);
  const auto built = reference.config.BuildEncoder(reference.root);
  const Encoder &encoder = *built;
  const std::vector<Matrix> inputs = reference.Packed("input").Unpack();
  const std::vector<Matrix> batch{inputs[2], Matrix(),      Matrix(40, 80, NAN),
                                  inputs[1], Matrix(8, 80), inputs[0]};
  const std::vector<Matrix> together = encoder(Tensor::Pack(device, batch, 80), {}).Unpack();
  for (const Index u : {0, 1, 3, 4, 5})
    EXPECT_TRUE(AllNear(together[u].Values(),
                        encoder(Tensor::Pack(device, {batch[u]}, 80), {}).ToHost(), 5e-5))
        << u;
  EXPECT_EQ(encoder(Tensor::Pack(device, {}, 80), {}).NumRows(), 0);
}

TEST(Zipformer, KnowsItsOutputLengths) {
  ReferenceEncoder reference(CpuDevice());
  const auto built = reference.config.BuildEncoder(reference.root);
  const Encoder &encoder = *built;
  for (Index frames = 0; frames < 30; ++frames) {
    const Index length = encoder(Tensor::Pack(CpuDevice(), {Matrix(frames, 80)}, 80), {}).NumRows();
    EXPECT_EQ(length, frames < 9 ? 0 : ((frames - 7) / 2 + 1) / 2);
    EXPECT_EQ(encoder.OutputFrames(frames), length);
    EXPECT_LE(encoder.InputFramesFor(length), frames);
    EXPECT_GT(encoder.InputFramesFor(length + 1), frames);
  }
}

TEST(Zipformer, SizesHaveIcefallsParameterCounts) {
  const auto device = MakeShapeOnlyDevice();
  for (const auto &[size, causal, count] : {std::tuple{"small", false, 23285615},
                                            {"medium", false, 65549011},
                                            {"large", false, 148439574},
                                            {"small", true, 23627887}}) {
    NetworkConfig config;
    config.architecture = Architecture::OfSize(size);
    config.architecture.causal = causal;
    const auto zeros = [](const ParameterRequest &request) {
      return std::vector<float>(NumElementsOf(request.shape));
    };
    EXPECT_EQ(Network(*device, config, zeros).NumParameters(), count);
  }
}

}  // namespace
}  // namespace jebena
