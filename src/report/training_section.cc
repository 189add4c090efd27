#include "report/training_section.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/counted.h"
#include "base/duration_text.h"
#include "base/strings.h"
#include "report/html.h"
#include "report/training_charts.h"

namespace jebena {
namespace {

std::vector<Index> ResumedSteps(const History &history) {
  std::vector<Index> resumed;
  for (Index i = 1; i < Size(history.steps); ++i) {
    if (history.steps[i].starts_process) resumed.push_back(history.steps[i].step);
  }
  return resumed;
}

// The final model counts, since as an average it is often better than any one step.
std::string LowestDevWer(const History &history) {
  const StepMetrics *best = nullptr;
  for (const StepMetrics &step : history.steps) {
    if (step.WasEvaluated() && (!best || step.dev_wer < best->dev_wer)) best = &step;
  }
  constexpr float kRounding = 0.005;
  if (const auto &last = history.final_model;
      last && (!best || last->dev_wer < best->dev_wer + kRounding))
    return fmt::format("{:.2f}%, the final model", last->dev_wer);
  return best ? fmt::format("{:.2f}% at step {}", best->dev_wer, WithCommas(best->step)) : "";
}

// A run that was extended keeps its earlier final model until it ends again.
std::string FinalDevWer(const History &history) {
  const auto &last = history.final_model;
  if (!last) return "";
  return fmt::format("{:.2f}%", last->dev_wer) +
         (last->step == history.steps.back().step ? "" : ", from step " + WithCommas(last->step));
}

struct Total {
  std::string name, value;  // The value is empty if there is nothing to say.
};

// The same names for every run, which must have a step.
std::vector<Total> Totals(const History &history) {
  double audio_seconds = 0, seconds = 0, peak_mib = 0;
  Index num_skipped = 0, num_not_finite = 0;
  for (const StepMetrics &step : history.steps) {
    audio_seconds += step.audio_seconds;
    seconds += step.seconds;
    peak_mib = std::fmax(peak_mib, step.peak_mib);
    num_skipped += step.skipped;
    num_not_finite += !std::isfinite(step.loss);
  }
  const auto count = [](Index number) { return number > 0 ? WithCommas(number) : ""; };
  const Index num_resumed = Size(ResumedSteps(history));
  return {{"Steps", count(history.steps.back().step)},
          {"Epochs", count(history.steps.back().epoch)},
          {"Audio trained on", audio_seconds > 0 ? DurationText(audio_seconds) : ""},
          {"Time", seconds > 0 ? DurationText(seconds) : ""},
          {"Peak memory", peak_mib > 0 ? fmt::format("{:.0f} MiB", peak_mib) : ""},
          {"Final model's dev WER", FinalDevWer(history)},
          {"Lowest dev WER in training", LowestDevWer(history)},
          {"Resumed", num_resumed > 0 ? Counted(num_resumed, "time") : ""},
          {"Utterances skipped", count(num_skipped)},
          {"Steps with no finite loss", count(num_not_finite)}};
}

std::string TotalsList(const History &history) {
  std::string html;
  for (const auto &[name, value] : Totals(history)) {
    if (!value.empty()) html += Element("div", Element("dt", name) + Element("dd", value));
  }
  return Element("dl", html) + "\n";
}

std::string TotalsTable(const std::vector<Experiment> &experiments) {
  std::vector<std::string> header{""};
  std::vector<std::vector<Total>> columns;
  for (Index i = 0; i < Size(experiments); ++i) {
    if (experiments[i].history.steps.empty()) continue;
    header.push_back(ColourKey(i, experiments[i].name));
    columns.push_back(Totals(experiments[i].history));
  }
  TableRows rows;
  for (Index i = 0; i < Size(columns[0]); ++i) {
    std::vector<std::string> row{columns[0][i].name};
    bool is_known = false;
    for (const std::vector<Total> &column : columns) {
      is_known |= !column[i].value.empty();
      row.push_back(column[i].value.empty() ? "–" : column[i].value);
    }
    if (is_known) rows.push_back(std::move(row));
  }
  return HtmlTable("figures", header, rows);
}

// Nothing if no run has a step.
std::optional<StepRange> RangeOf(const std::vector<Experiment> &experiments) {
  std::optional<StepRange> range;
  const auto include = [&range](Index step) {
    if (!range) range = StepRange{step, step, {}};
    range->first = std::min(range->first, step);
    range->last = std::max(range->last, step);
  };
  for (const Experiment &experiment : experiments) {
    const History &history = experiment.history;
    if (history.steps.empty()) continue;
    include(history.steps.front().step);
    include(history.steps.back().step);
    if (history.final_model) include(history.final_model->step);
  }
  if (range && Size(experiments) == 1) range->resumed = ResumedSteps(experiments[0].history);
  return range;
}

std::string ChartNotes(const std::vector<Experiment> &experiments, const StepRange &range) {
  std::vector<std::string> notes;
  Index steps_per_point = 0;
  bool has_final_model = false;
  for (const Experiment &experiment : experiments) {
    const History &history = experiment.history;
    steps_per_point = std::max(steps_per_point, StepsPerPoint(history));
    has_final_model |= history.final_model.has_value();
    if (history.steps.empty())
      notes.push_back(Isolated(experiment.name) + " has no recorded step.");
    if (history.num_damaged_lines > 0)
      notes.push_back("Left out: " + Counted(history.num_damaged_lines, "damaged line") + " of " +
                      Isolated(experiment.name + "/metrics.jsonl") + ".");
  }
  if (has_final_model)
    notes.emplace_back("A ring marks the final model, which usually averages the last steps.");
  if (steps_per_point > 1)
    notes.push_back("A point of a training curve is the mean of up to " +
                    WithCommas(steps_per_point) + " steps.");
  if (!range.resumed.empty()) notes.emplace_back("Dashed lines show where the run resumed.");
  if (Size(experiments) > 1)
    notes.emplace_back("Losses can be compared only under the same objective and tokens.");
  return notes.empty() ? "" : Note(Join(notes));
}

}  // namespace

std::string TrainingSection(const std::vector<Experiment> &experiments) {
  const std::string heading = Element("h2", "Training") + "\n";
  const std::optional<StepRange> range = RangeOf(experiments);
  if (!range) return heading + Note("No step has been recorded.");

  const bool compares = Size(experiments) > 1;
  std::string charts;
  for (const Chart &chart :
       compares ? ComparisonCharts(experiments) : TrainingCharts(experiments[0].history))
    charts += ChartHtml(chart, *range);
  return heading + (compares ? TotalsTable(experiments) : TotalsList(experiments[0].history)) +
         Note(
             "The trainer measures dev WER with the default search and no language model, and on "
             "phones if it has a lexicon. The scores above use each decode's own options.") +
         Element(compares ? "div class='charts wide'" : "div class='charts'", charts) +
         ChartNotes(experiments, *range);
}

}  // namespace jebena
