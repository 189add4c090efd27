#include "report/history.h"

#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "base/counted.h"
#include "base/error.h"
#include "base/input.h"
#include "base/strings.h"

namespace jebena {
namespace {

using Json = nlohmann::json;

double NumberAt(const Json &record, const char *name) {
  const auto field = record.find(name);
  const bool fits = field != record.end() && field->is_number() &&
                    std::abs(field->get<double>()) <= std::numeric_limits<float>::max();
  return fits ? field->get<double>() : std::numeric_limits<double>::quiet_NaN();
}

Index CountAt(const Json &record, const char *name) {
  const double value = NumberAt(record, name);
  return value >= 0 && value <= kMaxCount ? static_cast<Index>(value) : 0;
}

StepMetrics MetricsOf(const Json &record) {
  StepMetrics metrics;
  metrics.step = CountAt(record, "step");
  metrics.epoch = CountAt(record, "epoch");
  metrics.skipped = CountAt(record, "skipped");
  metrics.loss = NumberAt(record, "loss");
  metrics.learning_rate = NumberAt(record, "learning_rate");
  metrics.audio_seconds = NumberAt(record, "audio_seconds");
  metrics.dev_loss = NumberAt(record, "dev_loss");
  metrics.dev_wer = NumberAt(record, "dev_wer");
  metrics.peak_mib = NumberAt(record, "peak_mib");
  for (Index i = 0; i < Size(kLossTerms); ++i)
    metrics.loss_terms[i] = NumberAt(record, kLossTerms[i]);
  return metrics;
}

}  // namespace

History ReadHistory(const std::string &path) {
  History history;
  std::vector<StepMetrics> &steps = history.steps;
  Input input = Input::FromPath(path);
  Index line_number = 0, first_damaged = 0, process = 0;
  double elapsed_before = 0;
  for (std::string line; input.ReadLine(&line);) {
    ++line_number;
    if (Trim(line).empty()) continue;
    const Json record = Json::parse(line, nullptr, /*allow_exceptions=*/false);
    StepMetrics metrics = MetricsOf(record);
    if (metrics.step == 0) {
      const bool is_half_written = line[0] == '{' && line.find('}') == std::string::npos;
      if (is_half_written && input.Peek() == EOF) break;
      if (history.num_damaged_lines++ == 0) first_damaged = line_number;
      continue;
    }
    const Index first_step = CountAt(record, "first_step");
    metrics.starts_process =
        steps.empty() || first_step != process || metrics.step <= steps.back().step;
    process = first_step;
    const double elapsed = NumberAt(record, "elapsed_seconds");
    metrics.seconds = metrics.starts_process ? elapsed : elapsed - elapsed_before;
    elapsed_before = elapsed;
    while (!steps.empty() && steps.back().step >= metrics.step) steps.pop_back();
    steps.push_back(metrics);
    if (const float dev_wer = NumberAt(record, "final_dev_wer"); std::isfinite(dev_wer)) {
      const float dev_loss = NumberAt(record, "final_dev_loss");
      history.final_model = FinalEvaluation{metrics.step, dev_loss, dev_wer};
    }
  }
  if (history.num_damaged_lines == 0) return history;
  if (steps.empty())
    JEBENA_ERROR << path << ":" << first_damaged
                 << ": expected a JSON object with a \"step\", as asr-train writes.";
  JEBENA_WARN << path << ":" << first_damaged << " is not the record of a step. Left out "
              << Counted(history.num_damaged_lines, "such line") << ".";
  return history;
}

}  // namespace jebena
