#pragma once

#include <functional>
#include <string>
#include <vector>

#include "distributed/ranks.h"

namespace jebena {

// The ranks of a data-parallel job, which agree on each step, on errors and on stop signals. Every
// collective starts with an all-reduce of a fixed size that also carries those flags. A rank that
// has failed can therefore join whichever collective the others call next, and all end together
// with one message. All ranks must make the same calls in the same order.
class ProcessGroup {
 public:
  explicit ProcessGroup(const Ranks &ranks) : ranks_(ranks) {}

  Index Rank() const { return ranks_.Rank(); }
  Index WorldSize() const { return ranks_.Count(); }
  Index LocalWorldSize() const { return ranks_.LocalCount(); }
  // For the sums that GPUs make among themselves, which carry no flags.
  const Ranks &GetRanks() const { return ranks_; }
  // Only rank 0 locks the directory, writes files and logs.
  bool IsRoot() const { return Rank() == 0; }

  // Runs `work`, in which the calls below are made. With several ranks, an Error on any of them is
  // logged by the root rank, and all throw AlreadyReported.
  void Run(const std::function<void()> &work);

  // Makes the Error that follows end the job from this rank, since the others may be stuck in a sum
  // that it will never join.
  void FailAlone() { fails_alone_ = true; }

  // Replaces each of a few counts and reals by its sum over the ranks.
  template <class... Numbers>
  void AllReduce(Numbers *...numbers) {
    [[maybe_unused]] const std::vector<double> sums = Exchange({static_cast<double>(*numbers)...});
    [[maybe_unused]] Index i = 0;
    ((*numbers = static_cast<Numbers>(sums[i++])), ...);
  }
  void Barrier() { AllReduce(); }
  // In place, on float32 tensors: the sums of some, and the means of others.
  void AllReduceTensors(std::vector<Tensor> summed, const std::vector<Tensor> &averaged);
  // Every rank's text, in the order of the ranks.
  std::vector<std::string> AllGather(const std::string &text);

  // Whether any rank had had a signal to stop (stop_signals.h) by the last collective.
  bool IsAskedToStop() const { return is_asked_to_stop_; }

 private:
  std::vector<double> Exchange(std::vector<double> values, const std::string &failure = "");
  [[noreturn]] void ReportFailures(const std::string &own) const;

  const Ranks &ranks_;
  bool has_started_ = false, is_asked_to_stop_ = false;
  bool fails_alone_ = false;  // Also while tensors are summed.
};

}  // namespace jebena
