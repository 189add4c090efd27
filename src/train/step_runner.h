#pragma once

#include <deque>
#include <optional>
#include <string>

#include "train/training_log.h"

namespace jebena {

// Runs the forward and backward passes, the all-reduce and the optimiser on this rank's shards, and
// handles steps that fail or are non-finite. A step is started, and finished later, so that a GPU
// need not wait for the host.
class StepRunner {
 public:
  // Steps that go wrong are saved in `directory`.
  StepRunner(const Model &model, Optimizer *optimizer, const Denominator *denominator,
             const TrainOptions &options, std::string directory, BatchFeed *feed,
             ProcessGroup *group);

  void Start(const StepRecord &record, Shard shard);
  Index NumInFlight() const { return Size(in_flight_); }
  // Completes the record of the oldest step. One whose loss or gradient was not finite is named and
  // saved. Throws if that keeps happening.
  StepRecord Finish();

 private:
  struct Step {
    StepRecord record;
    Shard shard;
    std::vector<PendingLosses> losses{};
    PendingReport report = [] { return ClippingReport(); };
    std::unique_ptr<Transfer> end{};  // Of no bytes; it arrives when the step is done.
  };

  void RunPasses(Step *step) const;
  void AllReduceGradients(bool are_sent) const;
  void HandleNonFinite(Step step);
  std::string Save(const Step &step, const std::string &stem) const;
  [[noreturn]] void SaveStepsAndFail(const Error &error) const;
  [[noreturn]] void DiagnoseAndFail(const std::string &symptom) const;

  const Model &model_;
  std::vector<NamedTensor> trained_;
  Optimizer &optimizer_;
  const Denominator *denominator_;
  const TrainOptions &options_;
  std::string directory_;
  BatchFeed &feed_;
  ProcessGroup &group_;
  std::deque<Step> in_flight_;
  std::deque<Index> non_finite_steps_;  // The recent ones.
  std::optional<Step> last_non_finite_;
  Index num_saved_ = 0;
};

}  // namespace jebena
