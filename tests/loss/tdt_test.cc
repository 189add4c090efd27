#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "device/slab.h"
#include "loss/tdt_loss.h"
#include "support/tensors.h"
#include "weighted_backward.h"

// tests/published/fine_tuning_test.cc compares whole models with Transformers.

namespace jebena {
namespace {

struct TdtCase {
  static constexpr Index kNumTokens = 7, kJoinerDim = 19;

  TdtCase(Device &device, const std::vector<Index> &frames,
          const std::vector<std::vector<Index>> &transcripts, std::vector<Index> own_durations)
      : labels(device, transcripts), durations(std::move(own_durations)) {
    std::vector<Index> rows;
    for (Index u = 0; u < Size(frames); ++u) rows.push_back(labels.Rows().Length(u));
    const Index num_logits = kNumTokens + Size(durations);
    inputs = {RandomFrames(device, frames, {kJoinerDim}, 1),
              RandomFrames(device, rows, {kJoinerDim}, 2),
              RandomTensor(device, {num_logits, kJoinerDim}, 3, 0.3f),
              RandomTensor(device, {num_logits}, 4)};
  }

  Tensor Loss(const std::vector<Tensor> &in, Index chunk_cells = 0) const {
    return TdtLoss(in[0], in[1], in[2], in[3], labels, durations, chunk_cells);
  }

  // The losses, and then each input's gradient.
  std::vector<std::vector<float>> Run(Index chunk_cells = 0) const {
    std::vector<Tensor> in;
    for (const Tensor &input : inputs) in.push_back(input.WithGradient());
    Tape tape;
    std::vector<std::vector<float>> results{BackwardFromSum(tape, Loss(in, chunk_cells))};
    for (const Tensor &input : in) results.push_back(TakeGradient(input));
    return results;
  }

  // The probability of all paths from (t, u) on, walked one by one.
  double SumOfPaths(Index utterance, Index t = 0, Index u = 0) const {
    const Layout &frames = inputs[0].GetLayout();
    const std::vector<Index> &transcript = labels.Transcript(utterance);
    if (t >= frames.Length(utterance)) return 0;
    const std::vector<float> a = inputs[0].ToHost(), b = inputs[1].ToHost(), w = inputs[2].ToHost();
    std::vector<double> p;
    double of_tokens = 0, of_durations = 0;
    for (const float bias : inputs[3].ToHost()) {
      double z = bias;
      for (Index c = 0; c < kJoinerDim; ++c)
        z += w[Size(p) * kJoinerDim + c] *
             std::max(0.0f, a[(frames.Begin(utterance) + t) * kJoinerDim + c] +
                                b[(labels.Rows().Begin(utterance) + u) * kJoinerDim + c]);
      (Size(p) < kNumTokens ? of_tokens : of_durations) += std::exp(z);
      p.push_back(std::exp(z));
    }
    const auto blank = [&](Index d) {
      const bool ends = t + d == frames.Length(utterance) && u == Size(transcript);
      return d == 0 ? 0 : p[0] / of_tokens * (ends ? 1 : SumOfPaths(utterance, t + d, u));
    };
    const auto label = [&](Index d) {
      return u == Size(transcript)
                 ? 0
                 : p[transcript[u]] / of_tokens * SumOfPaths(utterance, t + d, u + 1);
    };
    if (durations.empty()) return blank(1) + label(0);
    double sum = 0;
    for (Index i = 0; i < Size(durations); ++i)
      sum += p[kNumTokens + i] / of_durations * (blank(durations[i]) + label(durations[i]));
    return sum;
  }

  Labels labels;
  std::vector<Index> durations;
  std::vector<Tensor> inputs;
};

const std::vector<std::vector<Index>> kTdtDurations = {{}, {0, 1, 2, 3, 4}, {0, 1, 3}};

TEST(TdtLoss, IsTheSumOfAllPaths) {
  for (const std::vector<Index> &durations : kTdtDurations) {
    const TdtCase batch(CpuDevice(), {5, 1, 4, 2}, {{3, 3}, {1, 6, 2}, {}, {5}}, durations);
    const std::vector<float> losses = batch.Loss(batch.inputs).ToHost();
    for (Index u = 0; u < Size(losses); ++u)
      EXPECT_NEAR(losses[u], -std::log(batch.SumOfPaths(u)), 2e-5) << u;
  }
}

TEST_OF_GRADIENTS(TdtLoss, HasItsGradients) {
  for (const std::vector<Index> &durations : kTdtDurations) {
    TdtCase batch(device, {6, 1, 3}, {{3, 3, 1}, {2, 4}, {}}, durations);
    // Sums of these stay clear of ReLU's corner, where differences mean nothing.
    for (const Index which : {0, 1}) {
      std::vector<float> values = batch.inputs[which].ToHost();
      for (float &value : values) value = std::round(2 * value) / 2 + 0.125f;
      batch.inputs[which].Upload(values);
    }
    ExpectGradientsMatchFiniteDifferences(
        [&](const std::vector<Tensor> &in) { return batch.Loss(in, /*chunk_cells=*/7); },
        batch.inputs);
  }
}

// Long enough for many cells to be idle, and for chunks to end within frames and utterances.
TEST_ON_EACH_DEVICE(TdtLoss, DoesNotDependOnItsChunks) {
  const TdtCase batch(device, {30, 0, 2, 17}, {{1, 2, 3, 4, 5, 6, 1, 2}, {}, {4}, {6, 5, 4}},
                      {0, 1, 2});
  const std::vector<std::vector<float>> whole = batch.Run();
  for (const Index chunk_cells : {5, 64}) {
    const std::vector<std::vector<float>> chunked = batch.Run(chunk_cells);
    for (const Index u : {0, 2, 3}) EXPECT_NEAR(chunked[0][u], whole[0][u], 1e-4);
    for (Index i = 1; i < Size(whole); ++i)
      EXPECT_TRUE(AllNearRelative(chunked[i], whole[i], 1e-5));
  }
}

TEST_ON_EACH_DEVICE(TdtLoss, TakesEmptyBatchesAndThoseWithNoPath) {
  EXPECT_TRUE(TdtCase(device, {}, {}, {0, 1}).Run()[0].empty());
  // No frames; and with no duration of 0, too few of them.
  const std::vector<std::vector<float>> results =
      TdtCase(device, {0, 0, 2}, {{}, {1}, {1, 2}}, {1, 2}).Run();
  EXPECT_EQ(results[0], std::vector<float>(3, HUGE_VALF));
  for (Index i = 1; i < Size(results); ++i)
    EXPECT_EQ(results[i], std::vector<float>(results[i].size()));
}

// The loss of logits that are all 0, and its peak memory beyond the inputs.
std::pair<float, Index> RunUniformTdt(Device &device, Index frames, Index num_labels, Index vocab) {
  const Labels labels(device, {std::vector<Index>(num_labels, vocab - 1)});
  const auto zeros = [&](const Shape &shape, const Layout &layout = {}) {
    return Tensor::Zeros(device, shape, ElementType::kFloat32, layout).WithGradient();
  };
  const Tensor encoder = zeros({frames, 4}, Layout(device, {frames}));
  const Tensor decoder = zeros({num_labels + 1, 4}, labels.Rows());
  const Tensor weight = zeros({vocab + 2, 4}), bias = zeros({vocab + 2});
  const Index before = device.Memory().BytesInUse();
  device.Memory().ResetPeak();
  Tape tape;
  const float loss =
      BackwardFromSum(tape, TdtLoss(encoder, decoder, weight, bias, labels, {0, 1}))[0];
  return {loss, device.Memory().Peak() - before};
}

TEST(TdtLoss, MemoryDoesNotGrowWithTheLogits) {
  const auto device = MakeShapeOnlyDevice();
  // The logits of these 450,000 cells would take 15 GB, and 60 GB.
  for (const Index vocab : {8192, 32768})
    EXPECT_LT(RunUniformTdt(*device, 1500, 299, vocab).second, 64 << 20);
}

TEST(TdtLoss, LargeLogitsPassTwoToThe31Elements) {
  const char *requested = std::getenv("JEBENA_LARGE_TESTS");
  if (requested == nullptr || std::string(requested) != "1")
    GTEST_SKIP() << "It is slow. Set JEBENA_LARGE_TESTS=1 to run it.";
  // Each arc has the probability p. The label takes no frame in T paths, and one in T - 1.
  constexpr double kFrames = 53688, kTokens = 20000, kArc = 0.5 / kTokens;
  const double expected = -kFrames * std::log(kArc) - std::log(kFrames * kArc + kFrames - 1);
  const auto [loss, peak] = RunUniformTdt(CpuDevice(), kFrames, 1, kTokens);
  EXPECT_NEAR(loss, expected, 1e-6 * expected);
  EXPECT_LT(peak, 64 << 20);
}

}  // namespace
}  // namespace jebena
