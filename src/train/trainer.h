#pragma once

#include <optional>
#include <string>

#include "data/prefetcher.h"
#include "train/checkpoint.h"
#include "train/feed/memory_budget.h"
#include "train/run_options.h"
#include "train/step_runner.h"

namespace jebena {

// The inputs of a run. They must outlive its trainer.
struct TrainingJob {
  Model &model;
  const Corpus &train, &dev;
  const Denominator *denominator;  // Only MMI needs one.
  const TrainOptions &options;
  const RunOptions &run;
  std::string directory;  // The root rank has locked it.
};

// The training loop, on one of the ranks. It resumes from the directory's latest checkpoint, and at
// the end writes final.safetensors there.
class Trainer {
 public:
  Trainer(TrainingJob job, ProcessGroup *group);

  // On SIGTERM or SIGINT it writes a checkpoint, and throws.
  void Run();

 private:
  std::string Identity() const;
  void Resume();
  void AgreeOnBudget(const MemoryBudget &memory);
  void KeepFrozenOutputs();
  bool IsDone() const;
  void RunEpoch();
  Shard NextShard(Prefetcher<Shard> *shards);
  void CheckFailures(Index num_failed) const;
  void UpdateAverage(double progress);
  void FinishSteps(Index num_left);
  std::optional<Evaluation> EvaluateAndLog(const std::string &label, bool gives_advice);
  void SaveCheckpoint();
  std::string SummaryOfData() const;
  void WriteEpochModel();
  void WriteFinalModel();
  [[noreturn]] void Stop();

  TrainingJob job_;
  const TrainOptions &options_;
  Network &network_;
  ProcessGroup &group_;
  std::string identity_;
  TrainingState state_;
  PeakPredictor predictor_;
  // These are made once the checkpoint is loaded.
  std::optional<BatchFeed> train_feed_, dev_feed_;
  std::optional<StepRunner> runner_;
  std::optional<TrainingLog> log_;  // The root rank's.
  Index dev_steps_;                 // Between evaluations.
  Index saved_step_ = 0;
  bool checkpoint_is_due_ = false, last_step_was_finite_ = true;
};

}  // namespace jebena
