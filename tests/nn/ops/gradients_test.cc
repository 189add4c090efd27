// Each op's gradient against finite differences, on utterances that include an empty one and ones
// shorter than any filter.

#include "model/zipformer/ops/bias_norm.h"
#include "model/zipformer/ops/resampling.h"
#include "nn/ops/activations.h"
#include "nn/ops/attend.h"
#include "nn/ops/conv2d.h"
#include "nn/ops/depthwise_conv.h"
#include "nn/ops/linear.h"
#include "nn/ops/masks.h"
#include "nn/ops/residual.h"
#include "nn/ops/shape_ops.h"
#include "nn/ops/token_ops.h"
#include "support/tensors.h"

namespace jebena {
namespace {

using Inputs = const std::vector<Tensor> &;

Tensor Ragged(Device &device, const Shape &frame_shape, int seed = 1) {
  return RandomFrames(device, {5, 0, 1, 67}, frame_shape, seed);
}

Tensor SkipTheFirst(Device &device) {
  return Tensor::FromHost(device, {4, 1}, std::vector<float>{0, 1, 1, 1});
}

TEST_OF_GRADIENTS(Gradients, Linear) {
  const auto op = [](Inputs in) { return Linear(in[0], in[1], in[2]); };
  ExpectGradientsMatchFiniteDifferences(
      op, {Ragged(device, {6}), RandomTensor(device, {5, 6}, 2), RandomTensor(device, {5}, 3)});
  ExpectGradientsMatchFiniteDifferences(
      op, {Ragged(device, {3, 2}), RandomTensor(device, {4, 2, 1, 1}, 2),
           RandomTensor(device, {4}, 3)});
}

TEST_OF_GRADIENTS(Gradients, Activations) {
  const Tensor x = RandomFrames(device, {2, 0, 1, 3}, {19}, 1, 3),
               mask = RandomTensor(device, {4, 19}, 2);
  ExpectGradientsMatchFiniteDifferences([](Inputs in) { return SwooshL(in[0]); }, {x});
  ExpectGradientsMatchFiniteDifferences([&](Inputs in) { return SwooshL(in[0], mask); }, {x});
  ExpectGradientsMatchFiniteDifferences([](Inputs in) { return SwooshR(in[0]); }, {x});
  ExpectGradientsMatchFiniteDifferences([](Inputs in) { return Tanh(in[0]); }, {x});
  ExpectGradientsMatchFiniteDifferences(
      [](Inputs in) { return Relu(in[0]); },
      {Tensor::Activations(device, {1, 4}, {-2, -0.1f, 0.1f, 3})});
}

TEST_OF_GRADIENTS(Gradients, Gate) {
  for (const GateFunction function :
       {GateFunction::kIdentity, GateFunction::kSigmoid, GateFunction::kTanh}) {
    ExpectGradientsMatchFiniteDifferences(
        [&](Inputs in) {
          return Gate(Channels::Part(in[0], 2, 3), function, Channels::Part(in[0], 0, 3));
        },
        {Ragged(device, {9})});
    ExpectGradientsMatchFiniteDifferences(
        [&](Inputs in) {
          return Gate(Channels::All(in[0]), function, Channels::Part(in[1], 1, 2));
        },
        {Ragged(device, {3}), Ragged(device, {6}, 2)});
  }
}

TEST_OF_GRADIENTS(Gradients, Masks) {
  const Tensor mask = RandomTensor(device, {4, 5}, 2);
  ExpectGradientsMatchFiniteDifferences([&](Inputs in) { return ApplyMask(in[0], mask); },
                                        {Ragged(device, {5})});
  Context context;
  context.training = true;
  context.utterance_ids = Tensor::FromHost(device, {4}, std::vector<Index>{1, 2, 3, 4});
  ExpectGradientsMatchFiniteDifferences([&](Inputs in) { return Dropout(in[0], context, 1, 0.4f); },
                                        {Ragged(device, {5})});
}

TEST_OF_GRADIENTS(Gradients, Residuals) {
  for (const Tensor &keep : {Tensor(), SkipTheFirst(device)}) {
    ExpectGradientsMatchFiniteDifferences(
        [&](Inputs in) { return AddBranch(in[0], SwooshR(AddBranch(in[0], in[1])), keep); },
        {Ragged(device, {2, 3}), Ragged(device, {2, 3}, 2)});
    ExpectGradientsMatchFiniteDifferences(
        [&](Inputs in) { return Bypass(in[0], in[1], in[2], keep); },
        {Ragged(device, {5}), Ragged(device, {5}, 2), RandomTensor(device, {5}, 3)});
  }
}

TEST_OF_GRADIENTS(Gradients, BiasNorm) {
  ExpectGradientsMatchFiniteDifferences(
      [](Inputs in) { return BiasNorm(in[0], in[1], in[2]); },
      {Ragged(device, {18}), RandomTensor(device, {18}, 2), RandomTensor(device, {}, 3)});
}

TEST_OF_GRADIENTS(Gradients, ShapeOps) {
  const Tensor x = Ragged(device, {4});
  for (const Index size : {2, 7})
    ExpectGradientsMatchFiniteDifferences([&](Inputs in) { return ResizeChannels(in[0], size); },
                                          {x});
  ExpectGradientsMatchFiniteDifferences([](Inputs in) { return ResizeChannels(in[0], 7, in[1]); },
                                        {x, Ragged(device, {7}, 2)});
  ExpectGradientsMatchFiniteDifferences([](Inputs in) { return Reshape(in[0], {73, 2, 2}); }, {x});
  ExpectGradientsMatchFiniteDifferences(
      [](Inputs in) { return FeaturesToImage(in[0], 2); },
      {Tensor::FromHost(device, x.GetShape(), x.ToHost(), x.GetLayout())});
  ExpectGradientsMatchFiniteDifferences([](Inputs in) { return TransposeEach(in[0], 3, 4); },
                                        {RandomTensor(device, {2, 12}, 1)});
}

TEST_OF_GRADIENTS(Gradients, Resampling) {
  const Layout fast = Ragged(device, {1}).GetLayout();
  ExpectGradientsMatchFiniteDifferences(
      [](Inputs in) { return Downsample(in[0], in[1]); },
      {RandomFrames(device, {5, 0, 1, 7}, {2}, 1), RandomTensor(device, {4}, 2)});
  ExpectGradientsMatchFiniteDifferences([&](Inputs in) { return Upsample(in[0], 4, fast); },
                                        {RandomFrames(device, {2, 0, 1, 17}, {2}, 1)});
}

TEST_OF_GRADIENTS(Gradients, DepthwiseConv) {
  const auto op = [](Inputs in) { return DepthwiseConv(in[0], in[1], in[2]); };
  ExpectGradientsMatchFiniteDifferences(
      op,
      {Ragged(device, {99}), RandomTensor(device, {99, 1, 7}, 2), RandomTensor(device, {99}, 3)});
  ExpectGradientsMatchFiniteDifferences(
      op, {Ragged(device, {4, 2}), RandomTensor(device, {2, 1, 3, 7}, 2),
           RandomTensor(device, {2}, 3)});
  ExpectGradientsMatchFiniteDifferences(
      op, {RandomFrames(device, {70, 3, 60}, {17}, 1), RandomTensor(device, {17, 1, 31}, 2),
           RandomTensor(device, {17}, 3)});
}

TEST_OF_GRADIENTS(Gradients, Conv2d) {
  for (const Conv2dStrides &strides :
       {Conv2dStrides{1, 1}, Conv2dStrides{2, 2}, Conv2dStrides{1, 2}}) {
    ExpectGradientsMatchFiniteDifferences(
        [&](Inputs in) { return Conv2d(in[0], in[1], in[2], strides); },
        {RandomFrames(device, {6, 0, 2, 41}, {8, 2}, 1), RandomTensor(device, {3, 2, 3, 3}, 2),
         RandomTensor(device, {3}, 3)});
  }
}

TEST_OF_GRADIENTS(Gradients, TokenOps) {
  const Tensor tokens =
      Tensor::FromHost(device, {5}, std::vector<Index>{-1, 2, 0, 2, 1}, Layout(device, {2, 3}));
  ExpectGradientsMatchFiniteDifferences([&](Inputs in) { return Embed(tokens, in[0]); },
                                        {RandomTensor(device, {4, 35}, 1)});
  ExpectGradientsMatchFiniteDifferences(
      [](Inputs in) { return GroupedCausalConv(in[0], in[1]); },
      {RandomFrames(device, {3, 0, 1}, {8}, 1), RandomTensor(device, {8, 4, 3}, 2)});
}

TEST_OF_GRADIENTS(Gradients, Attention) {
  const HeadSizes sizes{2, 3, 2};
  const Tensor projection = Ragged(device, {16}), position_weight = RandomTensor(device, {4, 6}, 2);
  const AttentionLayout layout(projection.GetLayout(), projection.GetLayout());
  const Tensor offsets = EncodeOffsets(layout, 6, {}, 0);
  const Tensor values = Ragged(device, {6}, 3);
  ExpectGradientsMatchFiniteDifferences(
      [&](Inputs in) {
        return Attend(ComputeAttentionWeights(in[0], offsets, in[1], layout, sizes), values, 2);
      },
      {projection, position_weight});
  // Heads so wide that a GPU takes the positional term as a matrix product.
  ExpectGradientsMatchFiniteDifferences(
      [&](Inputs in) {
        return Attend(ComputeAttentionWeights(in[0], offsets, in[1], layout, {2, 3, 16}), values,
                      2);
      },
      {Ragged(device, {44}), RandomTensor(device, {32, 6}, 2, 0.25f)});
  // The weights are used twice, once by their first head alone, and without the positional term.
  ExpectGradientsMatchFiniteDifferences(
      [&](Inputs in) {
        const AttentionWeights weights =
            ComputeAttentionWeights(in[0], {}, position_weight, layout, sizes);
        return Attend(weights, Attend(weights, in[1], 2), 1);
      },
      {projection, values});
}

}  // namespace
}  // namespace jebena
