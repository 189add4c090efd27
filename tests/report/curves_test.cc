#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>

#include "base/strings.h"
#include "report/axis.h"
#include "report/training_charts.h"
#include "report/training_section.h"
#include "support/scratch.h"
#include "train/metrics_file.h"

namespace jebena {
namespace {

std::string MetricsLine(int step, int first_step, double elapsed, const char *more = "") {
  return fmt::format(
             R"({{"step": {}, "first_step": {}, "audio_seconds": 60, "elapsed_seconds": {:g}{}}})",
             step, first_step, elapsed, more) +
         "\n";
}

std::string SectionOf(const History &history) {
  Experiment experiment;
  experiment.history = history;
  return TrainingSection({experiment});
}

std::string CurveText(const History &history, const std::string &title) {
  std::string text;
  for (const Chart &chart : TrainingCharts(history)) {
    if (!StartsWith(chart.title, title)) continue;
    for (const ChartPoint &point : chart.curves[0].points)
      text += std::isfinite(point.value) ? fmt::format("{:g} ", point.value) : "- ";
  }
  return text;
}

TEST(Curves, ThroughputLeavesOutStartUpAndEvaluationAndSurvivesResuming) {
  const Scratch scratch;
  const History history = ReadHistory(scratch.Write(
      "metrics", MetricsLine(1, 1, 9) + MetricsLine(2, 1, 11) +
                     MetricsLine(3, 1, 50, R"(, "dev_wer": 12.5)") + MetricsLine(4, 1, 53) +
                     MetricsLine(5, 5, 7) + MetricsLine(6, 5, 8)));
  EXPECT_EQ(CurveText(history, "Throughput"), "30 20 60 ");
  EXPECT_EQ(CurveText(history, "Dev WER"), "12.5 ");
  EXPECT_THAT(
      SectionOf(history),
      testing::ContainsRegex("Time</dt><dd>1 min 1 s.*Resumed</dt><dd>1 time<.*class='resumed'"));
}

TEST(Curves, RedoneStepsReplaceTheirFirstRecordsAndDamageIsCounted) {
  const Scratch scratch;
  const History history = ReadHistory(scratch.Write(
      "metrics", MetricsLine(1, 1, 1, R"(, "loss": 9)") + MetricsLine(2, 1, 2, R"(, "loss": 8)") +
                     MetricsLine(3, 1, 3, R"(, "loss": 7)") + std::string(5, '\0') + "\n[1]\n" +
                     MetricsLine(2, 2, 1, R"(, "loss": null)") +
                     MetricsLine(3, 2, 2, R"(, "loss": 5)") + R"({"step": 4, "lo)"));
  EXPECT_EQ(CurveText(history, "Loss"), "9 - 5 ");
  EXPECT_EQ(history.num_damaged_lines, 2);
}

TEST(Curves, ReadWhatTheTrainerWrites) {
  const Scratch scratch;
  {
    MetricsFile file(scratch.Path("metrics"), 0);
    file.Append(1, {{"loss", 2.5}});
    file.Append(2, {{"loss", NAN}});
  }
  const History history = ReadHistory(scratch.Path("metrics"));
  EXPECT_EQ(CurveText(history, "Loss"), "2.5 - ");
  EXPECT_TRUE(std::isfinite(history.steps.at(1).seconds));
}

TEST(Curves, TheLowestDevWerIsNeverAboveTheFinalModels) {
  const Scratch scratch;
  const auto section = [&](const char *last_line, const std::string &later_lines = "") {
    return SectionOf(
        ReadHistory(scratch.Write("metrics", MetricsLine(1, 1, 1, R"(, "dev_wer": 20)") +
                                                 MetricsLine(2, 1, 2, last_line) + later_lines)));
  };
  EXPECT_THAT(
      section(R"(, "dev_wer": 30, "final_dev_wer": 10)"),
      testing::ContainsRegex("<dd>10.00%<.*<dd>10.00%, the final model<.*final model: 10<"));
  EXPECT_THAT(section(R"(, "final_dev_wer": 25)"),
              testing::ContainsRegex("<dd>25.00%<.*<dd>20.00% at step 1<"));
  EXPECT_THAT(section(R"(, "final_dev_wer": 25)", MetricsLine(3, 3, 1)),
              testing::HasSubstr("<dd>25.00%, from step 2<"));
}

TEST(Curves, AMillionStepsMakeASmallPageOfTheirMeans) {
  History history;
  history.steps.resize(1000000);
  for (Index i = 0; i < Size(history.steps); ++i) {
    StepMetrics &step = history.steps[i];
    step.step = i + 1;
    step.loss = i % 2 == 0 ? 1 : 3;
    step.starts_process = i % 100 == 0;
  }
  const std::vector<ChartPoint> loss = TrainingCharts(history)[0].curves[0].points;
  ASSERT_EQ(loss.size(), 300);
  for (const ChartPoint &point : loss) EXPECT_NEAR(point.value, 2, 1e-3);
  EXPECT_LT(SectionOf(history).size(), 60000);
}

TEST(Curves, AShortRunIsSmoothedLikeTheLongestButKeepsItsShape) {
  std::vector<Experiment> experiments(3);
  experiments[0].history.steps.resize(3000);
  experiments[1].history.steps.resize(500);
  experiments[2].history.steps.resize(60);
  const std::vector<Curve> rates = ComparisonCharts(experiments).at(3).curves;
  EXPECT_EQ(rates.at(0).points.size(), 300);
  EXPECT_EQ(rates.at(1).points.size(), 50);
  EXPECT_EQ(rates.at(2).points.size(), 20);
}

TEST(Axis, HasRoundTicksAndHoldsItsValues) {
  const auto labels = [](const Axis &axis) {
    std::string text;
    for (const double tick : axis.Ticks()) text += TickLabel(tick) + " ";
    return text;
  };
  EXPECT_EQ(labels(Axis::ForSteps(0, 1000000)), "0 200k 400k 600k 800k 1M ");
  EXPECT_EQ(labels(Axis::ForSteps(0, 2)), "0 1 2 ");
  EXPECT_EQ(labels(Axis::Linear(0.005, 0.043)), "0 0.01 0.02 0.03 0.04 0.05 ");
  EXPECT_EQ(labels(Axis::Linear(-3, -1)), "-3 -2 -1 0 ");
  EXPECT_EQ(labels(Axis::Logarithmic(0.15, 3)), "0.2 0.5 1 2 ");
  for (const Axis &axis : {Axis::Linear(1e-20, 1e30), Axis::Logarithmic(1e-20, 1e30)}) {
    EXPECT_GE(axis.Position(1e-20), 0);
    EXPECT_LE(axis.Position(1e30), 1);
    EXPECT_LE(axis.Ticks().size(), 9);
  }
}

}  // namespace
}  // namespace jebena
