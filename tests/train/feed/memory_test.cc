#include <gmock/gmock.h>

#include "device/slab.h"
#include "support/devices.h"
#include "support/paths.h"
#include "support/run_tool.h"
#include "support/step_rig.h"
#include "support/tensors.h"
#include "train/feed/batch_parts.h"
#include "train/feed/known_peaks.h"
#include "train/feed/peak_predictor.h"
#include "train/run_options.h"

namespace jebena {
namespace {

PeakPredictor PredictorFor(const StepRig &rig) {
  return {rig.network, Supervision(Tokenizer::FromLangDir(DataPath("digits")), "", ""),
          rig.options};
}

TEST(PartitionEvenly, GivesEachItemOnceAndNearlyEqualTotals) {
  using testing::ElementsAre;
  EXPECT_THAT(PartitionEvenly({5, 9, 4, 1, 1}, 2),
              ElementsAre(ElementsAre(1, 3), ElementsAre(0, 2, 4)));
  EXPECT_THAT(PartitionEvenly({0, 0}, 3),
              ElementsAre(ElementsAre(0), ElementsAre(1), ElementsAre()));
}

TEST(FindTooLarge, FindsThemAllWithFewQuestions) {
  std::vector<Corpus::Extent> extents;
  std::vector<Index> expected;
  const auto fits = [&](Index e) { return extents[e].frames * (10 + extents[e].tokens) < 25000; };
  for (Index e = 0; e < 5000; ++e) {
    extents.push_back({RandomKey(1).Below(1000, e), RandomKey(2).Below(30, e)});
    if (!fits(e)) expected.push_back(e);
  }
  Index num_questions = 0;
  EXPECT_EQ(FindTooLarge(extents, [&](Index e) { return ++num_questions, fits(e); }), expected);
  EXPECT_GT(expected.size(), 100U);
  EXPECT_LT(num_questions, 150);
}

TEST(PeakPredictor, IsWithinATenthOfEveryStepsPeak) {
  StepRig rig(CpuDevice(), "--batch-count-start=4000");
  const PeakPredictor predictor = PredictorFor(rig);
  Slab &slab = CpuDevice().Memory();
  for (Index step = 1; step <= 40; ++step) {
    const RandomKey key(step);
    const Batch batch = NoiseBatch({{100 + key.Below(500, 0), std::vector<Index>(step, 3)},
                                    {20 + key.Below(200, 1), {4}},
                                    {key.Below(100, 2), {}}});
    const std::vector<Batch> parts(1 + step % 2, batch);
    const Index resident = slab.BytesInUse();
    slab.ResetPeak();
    AccumulateGradients(rig.network, parts, rig.options, step, nullptr);
    rig.optimizer.Step(0.02);
    const double ratio = static_cast<double>(slab.Peak() - resident) /
                         static_cast<double>(predictor.Peak(batch, step, parts.size() > 1));
    EXPECT_GT(ratio, 0.9) << step;
    EXPECT_LT(ratio, 1.04) << step;  // The budget's slack.
  }
}

TEST(KnownPeaks, HoldWhateverChunksACausalStepDraws) {
  const StepRig rig(CpuDevice(), "--causal\n--batch-count-start=4000");
  const PeakPredictor predictor = PredictorFor(rig);
  const Batch batch = NoiseBatch({{8000, {3, 3}}});
  std::vector<Index> peaks;
  for (Index step = 5001; step <= 5016; ++step) peaks.push_back(predictor.Peak(batch, step, false));
  const auto [least, most] = std::minmax_element(peaks.begin(), peaks.end());
  EXPECT_LT(*most, *least * 5 / 4);
}

TEST(KnownPeaks, BoundThoseOfOtherShapesAndSteps) {
  const auto draw_batch = [](RandomKey key) {
    std::vector<std::pair<Index, std::vector<Index>>> utterances(1 + key.Below(6, 0));
    for (Index u = 0; u < Size(utterances); ++u)
      utterances[u] = {200 + key.With(u).Below(800, 0),
                       std::vector<Index>(key.With(u).Below(25, 1), 3)};
    return NoiseBatch(utterances);
  };
  constexpr Index kLimit = Index{1} << 40;
  const StepRig rig(CpuDevice(), "--batch-count-start=4000");
  const PeakPredictor predictor = PredictorFor(rig);
  std::vector<std::pair<Batch, Index>> batches;
  for (Index step = 5001; step <= 5020; ++step) {
    const Batch batch = draw_batch(RandomKey(step));
    batches.emplace_back(batch, predictor.Peak(batch, step, false));
  }
  for (const auto &[first, first_peak] : batches) {
    KnownPeaks known;
    EXPECT_FALSE(known.BoundWithin(kLimit, first));
    known.Add(first, first_peak, kLimit);
    EXPECT_EQ(known.BoundWithin(kLimit, first), 3 * first_peak / 2);
    EXPECT_FALSE(known.BoundWithin(3 * first_peak / 2 - 1, first));
    for (const auto &[batch, peak] : batches) EXPECT_GE(known.BoundWithin(kLimit, batch), peak);
  }
}

TEST_ON_EACH_DEVICE(SplitToFit, ThePartsFitAndGiveTheWholesGradient) {
  const StepRig rig(device, "--objective=pruned-transducer,cr-ctc");
  const PeakPredictor predictor = PredictorFor(rig);
  const Batch batch = NoiseBatch({{40, {3, 4}}, {31, {5}}, {20, {}}, {35, {7, 3}}});
  const auto peak_of_part = [&](const Batch &part) { return predictor.Peak(part, 1, true); };
  const Index whole = peak_of_part(batch), budget = whole * 3 / 4;
  std::vector<Batch> parts;
  std::vector<std::string> ids;
  for (const Part &part : SplitToFit({batch, whole}, budget, peak_of_part)) {
    EXPECT_LE(part.peak, budget);
    parts.push_back(part.batch);
    ids.insert(ids.end(), part.batch.ids.begin(), part.batch.ids.end());
  }
  EXPECT_GT(parts.size(), 1U);
  EXPECT_THAT(ids, testing::UnorderedElementsAreArray(batch.ids));

  // No regulariser that looks across a batch lies between this weight and the loss.
  const auto run = [&](const std::vector<Batch> &step) {
    Losses losses;
    for (const PendingLosses &part :
         AccumulateGradients(rig.network, step, rig.options, 1, nullptr))
      losses += part.Await();
    return std::pair{losses.total, rig.network.transducer->output.weight.Grad().Sum().ToHost()};
  };
  const auto expected = run({batch}), actual = run(parts);
  EXPECT_NEAR(actual.first / expected.first, 1, 1e-5);
  EXPECT_TRUE(AllNearRelative(actual.second, expected.second, 1e-4));
}

TEST(RunOptions, ReadSizesWithUnits) {
  const auto bytes = [](const std::string &text) {
    RunOptions options;
    options.max_memory = text;
    return options.MaxMemoryBytes();
  };
  EXPECT_EQ(bytes("2G"), Index{2} << 30);
  EXPECT_EQ(bytes("1.5gb"), Index{3} << 29);
  EXPECT_EQ(bytes("700MiB"), 700 << 20);
  EXPECT_EQ(bytes("auto"), 0);
  for (const char *bad : {"2", "", "G", "-1G", "0M", "nanG", "2Gx", "1e30T"})
    EXPECT_THAT(ErrorFrom([&] { bytes(bad); }), testing::HasSubstr("such as 2G")) << bad;
}

}  // namespace
}  // namespace jebena
