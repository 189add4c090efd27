// The kernels that a GPU has of its own, and the paths that only aligned rows or many tasks take.

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "loss/ctc_loss.h"
#include "loss/padded_vocabulary.h"
#include "model/zipformer/ops/balancer.h"
#include "model/zipformer/ops/bias_norm.h"
#include "model/zipformer/ops/gated_attend.h"
#include "model/zipformer/ops/whiten.h"
#include "nn/layers/linear_of_image.h"
#include "nn/layers/relative_attention.h"
#include "nn/ops/attend.h"
#include "nn/ops/conv2d.h"
#include "nn/ops/depthwise_conv.h"
#include "nn/ops/layer_norm.h"
#include "nn/ops/residual.h"
#include "nn/ops/row_sums.h"
#include "support/tensors.h"

namespace jebena {
namespace {

using Operands = const std::vector<Tensor> &;

// Compares outputs and gradients with the CPU's.
#define TEST_AGAINST_THE_CPU(suite, name)                                              \
  void suite##name##Case(Device &device);                                              \
  TEST_ON_EACH_GPU(suite, name) { ExpectParityWithTheCpu(suite##name##Case, device); } \
  void suite##name##Case(Device &device)

void Compare(const std::function<Tensor(Operands)> &op, Operands inputs) {
  ExpectGradientsMatchFiniteDifferences(op, inputs);
}

// Whole numbers make every sum exact. The first shape has 18 tasks in a column, and so two levels
// of them. Each sum finds the counters as the last one left them.
TEST_ON_EACH_GPU(GpuSums, AreExactOverAnyNumberOfTasks) {
  for (const auto &[rows, cols] : std::vector<std::pair<Index, Index>>{
           {2400, 64}, {300, 200}, {2100, 3}, {5, 75}, {0, 8}, {2400, 64}}) {
    std::vector<float> values(rows * cols), expected(cols);
    for (Index i = 0; i < Size(values); ++i) {
      values[i] = static_cast<float>(RandomKey(3).Below(9, i) - 4);
      expected[i % cols] += values[i];
    }
    EXPECT_EQ(ColumnSums(Tensor::Activations(device, {rows, cols}, values)).ToHost(), expected);
    EXPECT_EQ(SumRows(Tensor::FromHost(device, {rows, cols}, values), {cols}).ToHost(), expected);
  }
}

// 264 channels are more than one round of a warp's packs. With 20, every second row is aligned in
// bf16 and ends in single elements.
TEST_AGAINST_THE_CPU(GpuKernels, ElementWiseOpsOnPacks) {
  for (const Index width : {264, 20}) {
    const auto frames = [&](int seed, Index cols) {
      return RandomFrames(device, {9, 0, 4}, {cols}, seed);
    };
    const Tensor mask = RandomTensor(device, {3, width}, 5);
    Compare([&](Operands in) { return ApplyMask(SwooshL(SwooshR(in[0]), mask), mask); },
            {frames(1, width)});
    Compare(
        [](Operands in) {
          return Gate(Channels::Part(in[0], 0, 3), GateFunction::kTanh,
                      Channels::Part(in[0], 2, 3));
        },
        {frames(1, 3 * width)});
    // The inner bypass adds to a gradient that the outer one has begun.
    Compare(
        [](Operands in) {
          return Bypass(in[0], Bypass(in[0], AddBranch(in[0], in[1]), in[2]), in[2]);
        },
        {frames(1, width), frames(2, width), RandomTensor(device, {width}, 3, 0.5f)});
  }
}

TEST_AGAINST_THE_CPU(GpuKernels, NormsOfManyBlocks) {
  const Tensor x = RandomFrames(device, {100, 45}, {24}, 1), vector = RandomTensor(device, {24}, 2);
  Compare([](Operands in) { return BiasNorm(in[0], in[1], in[2]); },
          {x, vector, RandomTensor(device, {}, 3, 0.1f)});
  Compare([](Operands in) { return LayerNorm(in[0], in[1], in[2]); }, {x, vector, vector});
}

TEST_AGAINST_THE_CPU(GpuKernels, KeepMasksDrawnInTheKernel) {
  const std::vector<Index> lengths(12, 2), ids{3, 1, 4, 15, 9, 26, 5, 35, 8, 97, 93, 2};
  const Context context{true, 0, 0, RandomKey(1), Tensor::FromHost(device, {12}, ids), {}};
  const KeepMask keep(context, 1, 0.5);
  Compare([&](Operands in) { return Bypass(in[1], AddBranch(in[0], in[1], keep), in[2], keep); },
          {RandomFrames(device, lengths, {8}, 1), RandomFrames(device, lengths, {8}, 2),
           RandomTensor(device, {8}, 3)});
}

TEST_AGAINST_THE_CPU(GpuKernels, BalanceInParts) {
  Compare(
      [](Operands in) {
        const BalanceInParts balance({0.45f, 0.55f, 2, 4});
        const Tensor first = SwooshR(in[0]), second = SwooshL(in[1]);
        balance(Channels::All(first));
        balance(Channels::All(second));
        return AddBranch(first, second);
      },
      {RandomFrames(device, {20}, {3, 8}, 1), RandomFrames(device, {20}, {3, 8}, 2)});
}

TEST_AGAINST_THE_CPU(GpuKernels, WhitenInGroups) {
  const Tensor result = Tensor::Zeros(device, {2});
  Compare(
      [&](Operands in) {
        Tensor y = Linear(in[0], in[1]);  // Of low rank, and so far from white.
        Whiten({y, 8, 32}, {/*num_groups=*/2, /*limit=*/1.5f, /*strength=*/1}, result);
        return y;
      },
      {RandomFrames(device, {40, 30}, {3}, 1), RandomTensor(device, {48, 3}, 2)});
  EXPECT_GT(result.ToHost()[1], 1.5f);
}

TEST_AGAINST_THE_CPU(GpuKernels, DepthwiseTiles) {
  const auto filter = [&](const Shape &shape) { return RandomTensor(device, shape, 2, 0.3f); };
  const auto plain = [](Operands in) { return DepthwiseConv(in[0], in[1], in[2]); };
  // Several strips, and several tasks for the filter's gradient.
  Compare([](Operands in) { return GatedDepthwiseConv(in[0], in[1], in[2]); },
          {RandomFrames(device, {150, 0, 1, 70}, {144}, 1), filter({72, 1, 31}), filter({72})});
  Compare([](Operands in) { return GatedDepthwiseConv(in[0], in[1], in[2]); },
          {RandomFrames(device, {9, 4}, {10}, 1), filter({5, 1, 3}), filter({5})});
  // Three pages of taps; and taps that no utterance is long enough for.
  Compare(plain, {RandomFrames(device, {50, 45}, {8}, 1), filter({8, 1, 71}), filter({8})});
  Compare(plain, {RandomFrames(device, {2, 3, 1, 2}, {8}, 1), filter({8, 1, 15}), filter({8})});
  Compare([](Operands in) { return CausalDepthwiseConv(in[0], in[1], in[2]); },
          {RandomFrames(device, {66, 5}, {8}, 1), filter({8, 1, 16}), filter({8})});
  // ConvNeXt's, whose input has a gradient already.
  Compare([&](Operands in) { return AddBranch(in[0], plain(in)); },
          {RandomFrames(device, {9, 4}, {5, 8}, 1), filter({8, 1, 7, 7}), filter({8})});
}

TEST_AGAINST_THE_CPU(GpuKernels, ImageConvolutions) {
  for (const Conv2dStrides &strides : {Conv2dStrides{1, 1}, Conv2dStrides{2, 2}}) {
    const Tensor plane = RandomFrames(device, {6, 0, 2, 9}, {37, 1}, 1);
    for (const Index outputs : {8, 11})
      Compare([&](Operands in) { return Conv2d(plane, in[0], in[1], strides); },
              {RandomTensor(device, {outputs, 1, 3, 3}, 2), RandomTensor(device, {outputs}, 3)});
    Compare([&](Operands in) { return Conv2d(in[0], in[1], in[2], strides); },
            {RandomFrames(device, {6, 0, 2, 9}, {8, 16}, 1), RandomTensor(device, {8, 16, 3, 3}, 2),
             RandomTensor(device, {8}, 3)});
  }
}

TEST_AGAINST_THE_CPU(GpuKernels, LinearOfImage) {
  ParameterStore store;
  const ParameterSource source = FreshParameters(1);
  const LinearLayer layer(Scope(device, source, &store), {8, 3 * 8});
  Compare([&](Operands in) { return LinearOfImage(layer, in[0]); },
          {RandomFrames(device, {5, 2}, {3, 8}, 1)});
}

AttentionWeights WeightsOf(const Tensor &projection, const Tensor &position_weight,
                           const HeadSizes &sizes) {
  const AttentionLayout layout(projection.GetLayout(), projection.GetLayout());
  return ComputeAttentionWeights(projection, EncodeOffsets(layout, 6, {}, 0), position_weight,
                                 layout, sizes);
}

TEST_AGAINST_THE_CPU(GpuKernels, GatedAttend) {
  const std::vector<Index> lengths{17, 0, 1, 8};
  for (const Index width : {16, 6})
    Compare(
        [](Operands in) {
          const AttentionWeights weights = WeightsOf(in[0], in[1], {2, 8, 4});
          if (in[0].GetDevice().IsGpu()) return GatedAttendOnGpu(weights, in[2]);
          const auto part = [&](Index index) { return Channels::Part(in[2], index, 3); };
          const Tensor attended = Attend(weights, Gate(part(1), GateFunction::kTanh, part(0)), 1);
          return Gate(Channels::All(attended), GateFunction::kIdentity, part(2));
        },
        {RandomFrames(device, lengths, {40}, 1, 0.5f), RandomTensor(device, {8, 6}, 2, 0.5f),
         RandomFrames(device, lengths, {3 * width}, 3)});
}

// The rows do not fit in shared memory, and the positional term has two groups of channels.
TEST_AGAINST_THE_CPU(GpuKernels, AttentionOverManyKeys) {
  Compare(
      [](Operands in) {
        return Attend(WeightsOf(in[0], in[1], {1, 2, 5}), in[2], 1);
      },
      {RandomFrames(device, {1027, 3}, {9}, 1, 0.5f), RandomTensor(device, {5, 6}, 2, 0.5f),
       RandomFrames(device, {1027, 3}, {2}, 3)});
}

// Padding is made of zeros, and never of the next utterance's frames.
TEST_ON_EACH_GPU(GpuKernels, ANanStaysInItsUtterance) {
  const Tensor x = RandomFrames(device, {5, 3, 6}, {24}, 1);
  std::vector<float> values = x.ToHost();
  std::fill_n(values.begin() + 5 * 24, 3 * 24, NAN);
  x.Upload(values);
  const Tensor u = RandomTensor(device, {1, 8}, 2);
  const AttentionLayout layout(x.GetLayout(), x.GetLayout());
  for (const Tensor &y :
       {DepthwiseConv(x, RandomTensor(device, {24, 1, 3}, 3), RandomTensor(device, {24}, 4)),
        RelativeAttention(x, u, u, EncodeOffsetsAsSinusoids(layout, 6, {}, 0),
                          RandomTensor(device, {8, 6}, 5), layout)}) {
    const std::vector<Matrix> parts = y.Unpack();
    for (Index i = 0; i < 3; ++i)
      EXPECT_THAT(parts[i].Values(), testing::Each(testing::Truly([&](float value) {
                    return std::isnan(value) == (i == 1);
                  })));
  }
}

TEST_AGAINST_THE_CPU(PaddedVocabulary, ChangesNeitherLossNorGradients) {
  ParameterStore store;
  const ParameterSource source = FreshParameters(1);
  Weights layer(Scope(device, source, &store), {11, 8});
  Compare(
      [&](Operands in) {
        layer.weight = in[1];
        layer.bias = in[2];
        const Weights padded = WithPaddedVocabulary(layer);
        EXPECT_EQ(padded.weight.Dim(0), device.IsGpu() ? 16 : 11);
        return CtcLoss(Linear(in[0], padded.weight, padded.bias), Labels(device, {{10, 3}, {1}}));
      },
      {RandomFrames(device, {6, 3}, {8}, 1), RandomTensor(device, {11, 8}, 2, 0.3f),
       RandomTensor(device, {11}, 3)});
}

}  // namespace
}  // namespace jebena
