#pragma once

#include <optional>

#include "train/checkpoint.h"
#include "train/feed/corpus.h"

namespace jebena {

// Derives a step's memory budget from --max-memory, which on the CPU bounds the process's resident
// set, and on a GPU what it holds of the card.
class MemoryBudget {
 public:
  // Measures the process, so all that lasts through training must exist by now. `max_memory` is 0
  // for most of what is free. Of the ranks, `local_ranks` are on this machine.
  MemoryBudget(Index max_memory, const Network &network, const Corpus &train, const Corpus &dev,
               double batch_seconds, Index num_ranks, Index local_ranks);

  // Keeps the checkpoint's budget, unless the option or the device has changed or that much memory
  // is no longer free. Throws if the budget is too small to train in.
  StepBudget Choose(const std::optional<StepBudget> &saved) const;
  void Log(const StepBudget &budget) const;

 private:
  Index max_memory_;
  bool is_gpu_;
  Index resident_;  // In the slab.
  Index total_ = 0;
  Index usual_budget_ = 0, max_budget_ = 0;  // In bytes: with memory to spare, and with none.
};

// The most that the process has held so far, as --max-memory counts it.
Index PeakMemory(Device &device);

}  // namespace jebena
