#include <algorithm>
#include <cmath>
#include <thread>

#include "base/parallel.h"
#include "device/slab.h"
#include "nn/layers/relative_attention.h"
#include "nn/ops/attend.h"
#include "support/tensors.h"

namespace jebena {
namespace {

using AttentionOp = std::function<Tensor(const std::vector<Tensor> &)>;

// Inputs: projection, position_weight, values. All heads are applied, and then the first alone.
AttentionOp ZipformerAttention(const HeadSizes &sizes, const Chunking &mask = {},
                               bool penalise = false) {
  return [=](const std::vector<Tensor> &in) {
    const AttentionLayout layout(in[0].GetLayout(), in[0].GetLayout(), mask);
    const AttentionWeights weights = ComputeAttentionWeights(
        in[0], EncodeOffsets(layout, in[1].NumCols(), {}, 0), in[1], layout, sizes, penalise);
    return Attend(weights, Attend(weights, in[2], sizes.num_heads), 1);
  };
}

std::vector<Tensor> ZipformerInputs(Device &device, const std::vector<Index> &lengths,
                                    const HeadSizes &sizes, Index value_dim,
                                    float deviation = 0.5) {
  return {
      RandomFrames(device, lengths, {sizes.num_heads * (2 * sizes.query_dim + sizes.position_dim)},
                   1, deviation),
      RandomTensor(device, {sizes.num_heads * sizes.position_dim, 6}, 2),
      RandomFrames(device, lengths, {sizes.num_heads * value_dim}, 3)};
}

// Inputs: projection, position_weight, u, v.
AttentionOp TransformerXlAttention(const Chunking &mask = {}) {
  return [=](const std::vector<Tensor> &in) {
    const AttentionLayout layout(in[0].GetLayout(), in[0].GetLayout(), mask);
    return RelativeAttention(in[0], in[2], in[3],
                             EncodeOffsetsAsSinusoids(layout, in[1].NumCols(), {}, 0), in[1],
                             layout);
  };
}

std::vector<Tensor> TransformerXlInputs(Device &device, const std::vector<Index> &lengths,
                                        Index num_heads, Index dim) {
  return {RandomFrames(device, lengths, {3 * num_heads * dim}, 1),
          RandomTensor(device, {num_heads * dim, 6}, 2, 0.5),
          RandomTensor(device, {num_heads, dim}, 3), RandomTensor(device, {num_heads, dim}, 4)};
}

// The output, and then each input's gradient for dy = y.
std::vector<std::vector<float>> OutputAndGradients(const AttentionOp &op, std::vector<Tensor> in) {
  for (Tensor &input : in) input = input.WithGradient();
  Tape tape;
  const Tensor y = op(in);
  y.Grad().Add(y.Clone());
  tape.Backward();
  std::vector<std::vector<float>> results{y.ToHost()};
  for (const Tensor &input : in) results.push_back(input.Grad().Take().ToHost());
  return results;
}

// A GPU stores plain matrices of weights, and shares no attention code with the CPU.
void ExpectTheGpuAgrees(const AttentionOp &op,
                        const std::function<std::vector<Tensor>(Device &)> &inputs) {
  OnEmulatedGpu([&](Device &gpu) {
    const auto expected = OutputAndGradients(op, inputs(gpu));
    OnCpu([&](Device &cpu) {
      const auto actual = OutputAndGradients(op, inputs(cpu));
      for (Index i = 0; i < Size(actual); ++i)
        EXPECT_TRUE(AllNearRelative(actual[i], expected[i], 2e-5)) << "result " << i;
    });
  });
}

TEST(AttentionPanels, StoredWeightsAgreeWithPlainMatrices) {
  // Lengths around a panel's, and over one run of keys. The widest values are cut into parts.
  const std::vector<Index> lengths{17, 0, 1, 16, 70};
  for (const Index value_dim : {12, 5, 54}) {
    const HeadSizes sizes{2, value_dim == 5 ? 7 : 16, value_dim == 5 ? 3 : 4};
    ExpectTheGpuAgrees(ZipformerAttention(sizes), [&](Device &device) {
      return ZipformerInputs(device, lengths, sizes, value_dim);
    });
  }
}

TEST(AttentionPanels, MasksAndPenaltiesAgreeWithPlainMatrices) {
  const HeadSizes sizes{2, 4, 4};
  for (const Chunking mask : {Chunking{6, 2}, Chunking{32, 1}, Chunking{2}})
    ExpectTheGpuAgrees(ZipformerAttention(sizes, mask), [&](Device &device) {
      return ZipformerInputs(device, {70, 3}, sizes, 4);
    });
  // With values of zero, the gradient is the penalty alone. Masked scores have one too.
  ExpectTheGpuAgrees(ZipformerAttention(sizes, {6, 1}, /*penalise=*/true), [&](Device &device) {
    std::vector<Tensor> in = ZipformerInputs(device, {50, 3}, sizes, 4, /*deviation=*/3);
    in[2].Upload(std::vector<float>(in[2].NumElements()));
    return in;
  });
}

TEST(AttentionPanels, FusedAttentionAgreesWithPlainMatrices) {
  for (const Index dim : {3, 28, 64})
    ExpectTheGpuAgrees(TransformerXlAttention(), [&](Device &device) {
      return TransformerXlInputs(device, {17, 0, 1, 70}, 2, dim);
    });
  ExpectTheGpuAgrees(TransformerXlAttention({6, 2}), [](Device &device) {
    return TransformerXlInputs(device, {50, 3}, 2, 8);
  });
}

TEST_OF_GRADIENTS(Gradients, RelativeAttention) {
  ExpectGradientsMatchFiniteDifferences(TransformerXlAttention(),
                                        TransformerXlInputs(device, {5, 0, 1, 18}, 2, 3));
}

TEST(AttentionPanels, BitsDependOnNeitherThreadsNorTheBatch) {
  const HeadSizes sizes{4, 16, 4};
  const std::vector<Index> lengths{150, 0, 33, 90};
  const auto check = [&](const AttentionOp &op, std::vector<Tensor> in) {
    const int num_threads = NumThreads();
    SetNumThreads(1);
    const auto expected = OutputAndGradients(op, in);
    SetNumThreads(5);
    EXPECT_EQ(OutputAndGradients(op, in), expected);
    const Matrix together = op(in).Unpack()[2];
    for (Tensor &input : in)
      if (input.GetLayout())
        input = Tensor::Pack(CpuDevice(), {input.Unpack()[2]}, input.NumCols());
    EXPECT_EQ(op(in).ToHost(), together.Values());
    SetNumThreads(num_threads);
  };
  check(ZipformerAttention(sizes), ZipformerInputs(CpuDevice(), lengths, sizes, 12));
  check(TransformerXlAttention(), TransformerXlInputs(CpuDevice(), lengths, 2, 36));
}

TEST(AttentionPanels, ANanKeySpoilsItsOwnUtteranceAndNoOther) {
  OnCpu([](Device &device) {
    for (const float nan : {NAN, -NAN}) {
      std::vector<Tensor> in = TransformerXlInputs(device, {40, 19}, 1, 4);
      const auto clean = OutputAndGradients(TransformerXlAttention(), in);
      std::vector<float> projection = in[0].ToHost();
      projection[21 * 12 + 4] = nan;
      in[0].Upload(projection);
      const auto spoilt = OutputAndGradients(TransformerXlAttention(), in);
      EXPECT_TRUE(std::all_of(spoilt[0].begin(), spoilt[0].begin() + 40 * 4,
                              [](float y) { return std::isnan(y); }));
      EXPECT_TRUE(
          std::equal(spoilt[0].begin() + 40 * 4, spoilt[0].end(), clean[0].begin() + 40 * 4));
      EXPECT_TRUE(
          std::equal(spoilt[1].begin() + 40 * 12, spoilt[1].end(), clean[1].begin() + 40 * 12));
    }
  });
}

TEST(AttentionPanels, FusedAttentionTakesMemoryInProportionToLength) {
  const auto peak = [](Index length) {
    const std::unique_ptr<Device> device = MakeShapeOnlyDevice();
    OutputAndGradients(TransformerXlAttention(), TransformerXlInputs(*device, {length}, 2, 4));
    return static_cast<double>(device->Memory().Peak());
  };
  EXPECT_NEAR(peak(8000) / peak(2000), 4, 0.1);
}

TEST(KeptOffsets, AreProjectedAgainOnlyForALongerLayoutOrPastTheLimit) {
  KeptOffsets kept;
  const auto projects = [&](Index length, Index width) {
    const Layout frames(CpuDevice(), {length});
    const AttentionLayout layout(frames, frames);
    bool called = false;
    const OffsetTable table = kept.For(layout, [&](bool /*is_first*/) {
      called = true;
      return OffsetTable{Tensor::Zeros(CpuDevice(), {layout.NumOffsets(), width}),
                         layout.ZeroOffsetRow()};
    });
    EXPECT_GE(table.values.NumRows(), table.zero_offset + length);
    return called;
  };
  EXPECT_TRUE(projects(0, 4));
  EXPECT_TRUE(projects(1, 4));
  EXPECT_TRUE(projects(40, 4));
  EXPECT_FALSE(projects(40, 4) || projects(7, 4));
  EXPECT_TRUE(projects(1100, 1024) && projects(1100, 1024));
  EXPECT_FALSE(projects(40, 4));
}

TEST(KeptOffsets, GiveTheSameBitsWhateverCameBeforeAndOnAnyThread) {
  const std::vector<float> values = RandomTensor(CpuDevice(), {64, 64}, 5, 0.2).ToHost();
  const Tensor weight = Tensor::Constant(CpuDevice(), {64, 64},
                                         std::shared_ptr<const float>(values.data(), [](auto) {}));
  const auto decode = [&](ProjectedSinusoids *kept, Index length) {
    const std::vector<Tensor> in = TransformerXlInputs(CpuDevice(), {length}, 2, 32);
    const AttentionLayout layout(in[0].GetLayout(), in[0].GetLayout());
    Tensor sinusoids;
    return RelativeAttention(in[0], in[2], in[3], kept->For(layout, weight, &sinusoids), layout)
        .ToHost();
  };
  ProjectedSinusoids fresh, shared;
  const std::vector<float> expected = decode(&fresh, 9);
  std::vector<std::thread> threads;
  for (const Index length : {2, 40, 200})
    threads.emplace_back([&, length] {
      decode(&shared, length);
      EXPECT_EQ(decode(&shared, 9), expected);
    });
  for (std::thread &thread : threads) thread.join();
}

}  // namespace
}  // namespace jebena
