#include "report/training_section.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/counted.h"
#include "base/strings.h"
#include "report/html.h"

namespace jebena {
namespace {

using Steps = std::vector<StepMetrics>;

constexpr Index kMaxPoints = 300;

Index StepsPerPoint(const Steps &steps) { return DivideRoundingUp(Size(steps), kMaxPoints); }

struct Ratio {
  double numerator = 0, denominator = 1;
};

// For each stretch, the ratio of the sums over its steps that have finite values.
std::vector<ChartPoint> Ratios(const Steps &steps,
                               const std::function<Ratio(const StepMetrics &)> &ratio_of) {
  std::vector<ChartPoint> points;
  // Even stretches, since a short one at the end would look like a jump.
  const Index num_points = steps.empty() ? 0 : DivideRoundingUp(Size(steps), StepsPerPoint(steps));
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

std::vector<ChartPoint> Means(const Steps &steps, float StepMetrics::*field) {
  return Ratios(steps, [field](const StepMetrics &step) { return Ratio{step.*field}; });
}

bool WasEvaluated(const StepMetrics &step) { return std::isfinite(step.dev_wer); }

// A process's first step also pays for starting up, and an evaluated one for the dev set.
Ratio Speed(const StepMetrics &step) {
  if (step.starts_process || WasEvaluated(step)) return {0, 0};
  return {step.audio_seconds, step.seconds};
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
      curves.push_back({Split(kLossTerms[i], '_')[0], Ratios(steps, term)});
  }
  return curves;
}

std::string Duration(double seconds) {
  if (seconds < 120) return fmt::format("{:.1f} s", seconds);
  return seconds < 7200 ? fmt::format("{:.1f} min", seconds / 60)
                        : fmt::format("{:.1f} h", seconds / 3600);
}

std::string Totals(const Steps &steps, Index num_resumptions) {
  double audio_seconds = 0, seconds = 0, peak_mib = 0;
  Index num_skipped = 0, num_not_finite = 0;
  const StepMetrics *best = nullptr;
  for (const StepMetrics &step : steps) {
    audio_seconds += step.audio_seconds;
    seconds += step.seconds;
    peak_mib = std::fmax(peak_mib, step.peak_mib);
    num_skipped += step.skipped;
    num_not_finite += !std::isfinite(step.loss);
    if (WasEvaluated(step) && (!best || step.dev_wer < best->dev_wer)) best = &step;
  }
  std::string html;
  const auto add = [&html](bool is_known, const std::string &name, const std::string &value) {
    if (is_known) html += Element("div", Element("dt", name) + Element("dd", value));
  };
  add(true, "Steps", WithCommas(steps.back().step));
  add(steps.back().epoch > 0, "Epoch", WithCommas(steps.back().epoch));
  add(audio_seconds > 0, "Audio trained on", Duration(audio_seconds));
  add(seconds > 0, "Time", Duration(seconds));
  add(peak_mib > 0, "Peak memory", fmt::format("{:.0f} MiB", peak_mib));
  if (best)
    add(true, "Lowest dev WER",
        fmt::format("{:.2f}% at step ", best->dev_wer) + WithCommas(best->step));
  add(num_resumptions > 0, "Resumed", Counted(num_resumptions, "time"));
  add(num_skipped > 0, "Utterances skipped", WithCommas(num_skipped));
  add(num_not_finite > 0, "Steps with no finite loss", WithCommas(num_not_finite));
  return Element("dl", html) + "\n";
}

}  // namespace

std::vector<Chart> TrainingCharts(const Steps &steps) {
  Steps evaluated;
  std::copy_if(steps.begin(), steps.end(), std::back_inserter(evaluated), WasEvaluated);
  std::vector<Chart> charts{
      {"Loss per frame",
       {{"training", Means(steps, &StepMetrics::loss)},
        {"dev", Means(evaluated, &StepMetrics::dev_loss)}},
       "No step has had a finite loss.",
       true},
      {"Dev WER, %",
       {{"", Means(evaluated, &StepMetrics::dev_wer)}},
       "No evaluation has been recorded. asr-train makes one every --dev-steps steps.",
       true},
      {"Learning rate", {{"", Means(steps, &StepMetrics::learning_rate)}}, "None was recorded."},
      {"Throughput, audio-seconds per second",
       {{"", Ratios(steps, Speed)}},
       "No step without start-up or evaluation has a recorded time."}};
  if (std::vector<Curve> terms = LossTermCurves(steps); terms.size() > 1)
    charts.push_back({"Terms of the loss, unweighted", std::move(terms), "", true});
  return charts;
}

std::string TrainingSection(const History &history) {
  const Steps &steps = history.steps;
  const std::string heading = Element("h2", "Training") + "\n";
  if (steps.empty()) return heading + Element("p class='note'", "No step has been recorded.");

  StepRange range{steps.front().step, steps.back().step, {}};
  for (const StepMetrics &step : steps) {
    if (step.starts_process && step.step > range.first) range.marks.push_back(step.step);
  }
  std::string charts;
  for (const Chart &chart : TrainingCharts(steps)) charts += ChartHtml(chart, range);
  std::vector<std::string> notes;
  if (StepsPerPoint(steps) > 1)
    notes.push_back("A point of a training curve is the mean of up to " +
                    WithCommas(StepsPerPoint(steps)) + " steps.");
  if (!range.marks.empty()) notes.emplace_back("Dashed lines show where the run resumed.");
  if (history.num_damaged_lines > 0)
    notes.push_back("Left out: " + Counted(history.num_damaged_lines, "damaged line") +
                    " of metrics.jsonl.");
  return heading + Totals(steps, Size(range.marks)) + Element("div class='charts'", charts) +
         Element("p class='note'", Join(notes)) + "\n";
}

}  // namespace jebena
