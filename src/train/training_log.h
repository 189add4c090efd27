#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "train/evaluation.h"
#include "train/metrics_file.h"

namespace jebena {

// The results of one step, summed over all ranks.
struct StepRecord {
  Index number = 0, epoch = 0;  // From 1, and from 0.
  double progress = 0;          // The fraction of the epochs that is done after it.
  double learning_rate = 0;
  BatchCounts counts{};
  Index num_excluded = 0;  // Utterances that are in no plan; they count on an epoch's first step.
  Index num_parts = 0;
  Losses losses{};
  ClippingReport clipping{};
};

// The lines of the log and of metrics.jsonl, for this process's part of the run.
class TrainingLog {
 public:
  // `steps_done` were done before this process began.
  TrainingLog(const std::string &directory, Index steps_done, const TrainOptions &options,
              Index num_ranks);

  // Logs the steps since the last line, if one is due.
  void Note(const StepRecord &step);
  void AppendMetrics(const StepRecord &step, const std::optional<Evaluation> &dev,
                     Index peak_memory);
  // Records the evaluation of final.safetensors on the line of the last step.
  void AddFinalModel(Index last_step, const Evaluation &dev);

 private:
  using Clock = std::chrono::steady_clock;

  struct Interval {
    Losses losses;
    double audio_seconds = 0;
    Clock::time_point start = Clock::now();
  };

  std::string TimeLeft(const StepRecord &last) const;

  const TrainOptions &options_;
  MetricsFile metrics_;
  Index first_step_, num_ranks_;
  double first_progress_ = 0;
  Clock::time_point start_;
  Interval interval_;
};

}  // namespace jebena
