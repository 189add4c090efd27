#include "train/training_log.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/duration_text.h"
#include "base/strings.h"

namespace jebena {
namespace {

double SecondsSince(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

TrainingLog::TrainingLog(const std::string &directory, Index steps_done,
                         const TrainOptions &options, Index num_ranks)
    : options_(options),
      metrics_(directory + "/metrics.jsonl", steps_done),
      first_step_(steps_done + 1),
      num_ranks_(num_ranks) {}

void TrainingLog::Note(const StepRecord &step) {
  if (step.clipping.finite) interval_.losses += step.losses;
  interval_.audio_seconds += step.counts.seconds;
  // The clock starts after the first step, which also pays for fresh memory.
  if (step.number == first_step_) {
    first_progress_ = step.progress;
    start_ = Clock::now();
  }
  if (step.number % options_.log_steps != 0 && step.progress < 1 &&
      step.number != options_.max_steps)
    return;
  JEBENA_LOG
      << "step " << step.number << ", epoch " << step.epoch + 1 << "/" << options_.num_epochs
      << fmt::format(
             ": loss {:.4f}, learning rate {:.2g}, {:.0f} audio-seconds per second, time left ",
             interval_.losses.PerFrame(interval_.losses.total), step.learning_rate,
             interval_.audio_seconds / SecondsSince(interval_.start))
      << TimeLeft(step);
  interval_ = {};
}

std::string TrainingLog::TimeLeft(const StepRecord &last) const {
  if (last.number == first_step_) return "unknown";
  double left_per_done = (1 - last.progress) / (last.progress - first_progress_);
  if (options_.max_steps > 0)
    left_per_done = std::min(left_per_done, static_cast<double>(options_.max_steps - last.number) /
                                                static_cast<double>(last.number - first_step_));
  return DurationText(std::round(SecondsSince(start_) * left_per_done));
}

void TrainingLog::AppendMetrics(const StepRecord &step, const std::optional<Evaluation> &dev,
                                Index peak_memory) {
  const Losses &losses = step.losses;
  const BatchCounts &counts = step.counts;
  const Index num_non_finite = step.clipping.finite ? 0 : counts.utterances;
  MetricsFile::Fields fields{
      {"epoch", step.epoch + 1},
      {"loss", losses.PerFrame(losses.total)},
      {"simple_loss", losses.PerFrame(losses.simple)},
      {"pruned_loss", losses.PerFrame(losses.pruned)},
      {"transducer_loss", losses.PerFrame(losses.transducer)},
      {"ctc_loss", losses.PerFrame(losses.ctc)},
      {"mmi_loss", losses.PerFrame(losses.mmi)},
      {"consistency_loss", losses.PerFrame(losses.consistency)},
      {"teacher_loss", losses.PerFrame(losses.teacher)},
      {"learning_rate", step.learning_rate},
      {"clip_factor", step.clipping.clip_factor},
      {"utterances", counts.utterances - num_non_finite},
      {"skipped", step.num_excluded + counts.too_large + counts.failed + num_non_finite},
      {"audio_seconds", counts.seconds},
      {"parts", step.num_parts},
      {"peak_mib", DivideRoundingUp(peak_memory, 1 << 20)},
      {"ranks", num_ranks_},
      {"first_step", first_step_}};
  if (dev) {
    fields.emplace_back("dev_loss", dev->losses.PerFrame(dev->losses.total));
    fields.emplace_back("dev_wer", dev->score.Errors().WordErrorRate());
  }
  metrics_.Append(step.number, fields);
}

void TrainingLog::AddFinalModel(Index last_step, const Evaluation &dev) {
  metrics_.Amend(last_step, {{"final_dev_loss", dev.losses.PerFrame(dev.losses.total)},
                             {"final_dev_wer", dev.score.Errors().WordErrorRate()}});
}

}  // namespace jebena
