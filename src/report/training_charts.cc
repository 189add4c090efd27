#include "report/training_charts.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/strings.h"

namespace jebena {
namespace {

using Steps = std::vector<StepMetrics>;

constexpr Index kMaxPoints = 300;

// A short run is smoothed like the longest beside it, as far as it keeps a shape. Otherwise it
// would look much noisier.
Index WindowSize(const Steps &steps, Index longest_run) {
  constexpr Index kMinPoints = 20;
  const Index own = DivideRoundingUp(Size(steps), kMaxPoints);
  return std::max(own,
                  std::min(DivideRoundingUp(longest_run, kMaxPoints), Size(steps) / kMinPoints));
}

struct Ratio {
  double numerator = 0, denominator = 1;
};

// For each window of steps, the ratio of the sums over its steps that have finite values.
std::vector<ChartPoint> Ratios(const Steps &steps, Index longest_run,
                               const std::function<Ratio(const StepMetrics &)> &ratio_of) {
  std::vector<ChartPoint> points;
  // Even windows, since a short one at the end would look like a jump.
  const Index num_points =
      steps.empty() ? 0 : DivideRoundingUp(Size(steps), WindowSize(steps, longest_run));
  for (Index point = 0; point < num_points; ++point) {
    const Index begin = point * Size(steps) / num_points;
    const Index end = (point + 1) * Size(steps) / num_points;
    Ratio sum{0, 0};
    for (Index i = begin; i < end; ++i) {
      const Ratio ratio = ratio_of(steps[i]);
      if (!std::isfinite(ratio.numerator) || !std::isfinite(ratio.denominator)) continue;
      sum.numerator += ratio.numerator;
      sum.denominator += ratio.denominator;
    }
    points.push_back({(steps[begin].step + steps[end - 1].step) / 2.0,
                      sum.denominator > 0 ? sum.numerator / sum.denominator : NAN});
  }
  return points;
}

std::vector<ChartPoint> Means(const Steps &steps, Index longest_run, float StepMetrics::*field) {
  return Ratios(steps, longest_run,
                [field](const StepMetrics &step) { return Ratio{step.*field}; });
}

// A process's first step also pays for starting up, and an evaluated one for the dev set.
Ratio Throughput(const StepMetrics &step) {
  if (step.starts_process || step.WasEvaluated()) return {0, 0};
  return {step.audio_seconds, step.seconds};
}

// The steps that are left out are no fault of the run, so they leave no gap.
Curve ThroughputCurve(const Steps &steps, Index longest_run) {
  Curve curve;
  for (const ChartPoint &point : Ratios(steps, longest_run, Throughput)) {
    if (std::isfinite(point.value)) curve.points.push_back(point);
  }
  return curve;
}

std::vector<Curve> LossTermCurves(const Steps &steps) {
  std::vector<Curve> curves;
  for (Index i = 0; i < Size(kLossTerms); ++i) {
    // A term is 0 while it is not in use, as MMI is during its warm-up.
    const auto term = [i](const StepMetrics &step) {
      return Ratio{step.loss_terms[i], std::abs(step.loss_terms[i]) > 0 ? 1.0 : 0.0};
    };
    if (std::any_of(steps.begin(), steps.end(),
                    [&](const StepMetrics &step) { return term(step).denominator > 0; }))
      curves.push_back({Split(kLossTerms[i], '_')[0], Ratios(steps, Size(steps), term)});
  }
  return curves;
}

Curve DevCurve(const History &history, float StepMetrics::*field,
               float FinalEvaluation::*final_field) {
  Steps evaluated;
  std::copy_if(history.steps.begin(), history.steps.end(), std::back_inserter(evaluated),
               std::mem_fn(&StepMetrics::WasEvaluated));
  Curve curve{"", Means(evaluated, Size(evaluated), field)};
  if (const auto &last = history.final_model; last && !history.steps.empty())
    curve.final_model = {static_cast<double>(last->step), (*last).*final_field};
  return curve;
}

// Each has one curve, with no name.
struct BasicCharts {
  Chart loss, dev_loss, dev_wer, learning_rate, throughput;
};

BasicCharts ChartsOf(const History &history, Index longest_run) {
  const Steps &steps = history.steps;
  constexpr char kNoEvaluation[] =
      "No evaluation has been recorded. asr-train makes one every --dev-steps steps.";
  BasicCharts charts;
  charts.loss = {"Training loss per frame",
                 {{"", Means(steps, longest_run, &StepMetrics::loss)}},
                 "No step has had a finite loss.",
                 Scale::kLogIfWide};
  charts.dev_loss = {"Dev loss per frame",
                     {DevCurve(history, &StepMetrics::dev_loss, &FinalEvaluation::dev_loss)},
                     kNoEvaluation,
                     Scale::kLogIfWide};
  charts.dev_wer = {"Dev WER, %",
                    {DevCurve(history, &StepMetrics::dev_wer, &FinalEvaluation::dev_wer)},
                    kNoEvaluation,
                    Scale::kLogIfWide};
  charts.learning_rate = {"Learning rate",
                          {{"", Means(steps, longest_run, &StepMetrics::learning_rate)}},
                          "None was recorded."};
  charts.throughput = {"Throughput, audio-seconds per second",
                       {ThroughputCurve(steps, longest_run)},
                       "No step without start-up or evaluation has a recorded time."};
  return charts;
}

}  // namespace

Index StepsPerPoint(const History &history) { return WindowSize(history.steps, 0); }

std::vector<Chart> TrainingCharts(const History &history) {
  BasicCharts basic = ChartsOf(history, Size(history.steps));
  basic.loss.title = "Loss per frame";
  basic.loss.curves.push_back(basic.dev_loss.curves[0]);
  basic.loss.curves[0].name = "training";
  basic.loss.curves[1].name = "dev";
  std::vector<Chart> charts{basic.loss, basic.dev_wer, basic.learning_rate, basic.throughput};
  if (std::vector<Curve> terms = LossTermCurves(history.steps); terms.size() > 1)
    charts.push_back({"Terms of the loss, unweighted", std::move(terms), "", Scale::kLogIfWide});
  return charts;
}

std::vector<Chart> ComparisonCharts(const std::vector<Experiment> &experiments) {
  Index longest_run = 0;
  for (const Experiment &experiment : experiments)
    longest_run = std::max(longest_run, Size(experiment.history.steps));
  std::vector<Chart> charts;
  for (const Experiment &experiment : experiments) {
    const BasicCharts basic = ChartsOf(experiment.history, longest_run);
    std::vector<Chart> own{basic.dev_wer, basic.dev_loss, basic.loss, basic.learning_rate,
                           basic.throughput};
    for (Index i = 0; i < Size(own); ++i) {
      own[i].curves[0].name = experiment.name;
      if (i == Size(charts)) {
        charts.push_back(own[i]);
      } else {
        charts[i].curves.push_back(own[i].curves[0]);
      }
    }
  }
  return charts;
}

}  // namespace jebena
