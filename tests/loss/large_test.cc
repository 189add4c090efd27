#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "device/slab.h"
#include "loss/transducer_loss.h"
#include "support/devices.h"
#include "support/full_transducer_loss.h"
#include "weighted_backward.h"

namespace jebena {
namespace {

// With one label, a path is fixed by the frame that emits it, so the loss is a sum of T terms.
// Every logit is 0 but those of blank and the label, which gives each softmax in closed form.
void ExpectRightOnLargeLogits(Device &device) {
  constexpr Index kFrames = 53688, kCells = 2 * kFrames, kTokens = 20000, kLabel = kTokens - 1;
  constexpr Index kBytes = kCells * kTokens * sizeof(float);
  static_assert((kCells - 1) * kTokens > Index{1} << 31);
  // The last frames are the likeliest to emit, so that the rows at the end matter.
  const auto blank_logit = [](Index cell) {
    return 10 + 0.25f * (cell / 2 % 7) + 0.125f * (cell % 2) * (cell / 2 % 3 - 1);
  };
  const auto label_logit = [](Index cell) {
    return 0.5f * (cell % 11) + (cell >= kCells - 6 ? 12.0f : 0);
  };
  const auto norm = [&](Index cell) {
    return kTokens - 2 + std::exp(double{blank_logit(cell)}) + std::exp(double{label_logit(cell)});
  };
  const auto log_blank = [&](Index cell) { return blank_logit(cell) - std::log(norm(cell)); };

  std::vector<double> log_paths(kFrames);
  double blanks = 0;  // Those before frame t at position 0, and those from t on at position 1.
  for (Index t = 0; t < kFrames; ++t) blanks += log_blank(2 * t + 1);
  for (Index t = 0; t < kFrames; ++t) {
    log_paths[t] = blanks + label_logit(2 * t) - std::log(norm(2 * t));
    blanks += log_blank(2 * t) - log_blank(2 * t + 1);
  }
  const double largest = *std::max_element(log_paths.begin(), log_paths.end());
  double sum = 0;
  for (const double log_path : log_paths) sum += std::exp(log_path - largest);
  const double log_total = largest + std::log(sum);

  device.Memory().ResetPeak();
  Tensor logits = Tensor::Zeros(device, {kCells, kTokens}).WithGradient();
  for (Index cell = 0; cell < kCells; ++cell) {
    const float blank = blank_logit(cell), label = label_logit(cell);
    device.Upload(logits.Data() + cell * kTokens, &blank, sizeof(float));
    device.Upload(logits.Data() + cell * kTokens + kLabel, &label, sizeof(float));
  }
  const Gradient gradient = logits.Grad();
  Tape tape;
  const Tensor loss = FullTransducerLoss(std::move(logits), Layout(device, {kFrames}),
                                         Labels(device, {{kLabel}}), {});
  EXPECT_NEAR(BackwardFromSum(tape, loss)[0], -log_total, -1e-5 * log_total);
  EXPECT_LT(device.Memory().Peak(), kBytes + kBytes / 100);

  const Tensor result = gradient.Take();
  std::vector<float> row(kTokens);
  double emitted = 0, worst = 0;
  for (Index cell = 0; cell < kCells; ++cell) {
    const double label = cell % 2 == 0 ? std::exp(log_paths[cell / 2] - log_total) : 0;
    emitted += label;
    const double blank = cell % 2 == 0 ? 1 - emitted : emitted;
    const double other = (blank + label) / norm(cell);
    device.Download(row.data(), result.Data() + cell * kTokens, kTokens * sizeof(float));
    // The other tokens' gradients are tiny, so they are compared as their sum.
    for (const double error : {row[0] - (other * std::exp(blank_logit(cell)) - blank),
                               row[kLabel] - (other * std::exp(label_logit(cell)) - label),
                               (row[1 + cell % (kTokens - 2)] - other) * kTokens}) {
      ASSERT_LE(std::abs(error), 1e-4) << "cell " << cell;
      worst = std::max(worst, std::abs(error));
    }
  }
  EXPECT_LT(row[0], -0.1);
  testing::Test::RecordProperty("largest_gradient_error", std::to_string(worst));
}

TEST(TransducerLoss, LargeLogitsPassTwoToThe31Elements) {
  const char *requested = std::getenv("JEBENA_LARGE_TESTS");
  if (requested == nullptr || std::string(requested) != "1")
    GTEST_SKIP() << "Needs 9 GB of memory. Set JEBENA_LARGE_TESTS=1 to run it.";
  ExpectRightOnLargeLogits(CpuDevice());
}

TEST(TransducerLoss, LargeLogitsPassTwoToThe31ElementsOnRealGpu) {
  OnRealGpu(ExpectRightOnLargeLogits);
}

}  // namespace
}  // namespace jebena
