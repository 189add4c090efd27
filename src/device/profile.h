#pragma once

#include <string>
#include <vector>

namespace jebena {

// Names the op that this thread is running, for errors and for the profile.
class OpScope {
 public:
  // `name` is a string literal.
  explicit OpScope(const char *name, bool backward = false);
  ~OpScope();
  OpScope(const OpScope &) = delete;
  OpScope &operator=(const OpScope &) = delete;

  static const char *Current();

 private:
  const char *outer_name_;
  bool outer_backward_;
};

// Marks a dry run, as on a shape-only device. The profile neither lists its inner ops nor counts
// their work.
class PretendScope {
 public:
  explicit PretendScope(const char *name);
  ~PretendScope();
  PretendScope(const PretendScope &) = delete;
  PretendScope &operator=(const PretendScope &) = delete;

 private:
  OpScope scope_;
  bool was_pretending_;
};

// Credits the work of a matrix product or a dense convolution to the current op.
void CountFlops(double flops);

struct OpCost {
  std::string name;
  double forward_seconds = 0, backward_seconds = 0;
  double flops = 0;
};

// Between these calls, each moment of this thread is charged to the innermost op, as is each moment
// that another thread spends in one. The result has the costliest op first.
void StartProfile();
std::vector<OpCost> StopProfile();

// A table of the costs, divided by `num_runs`.
std::string FormatProfile(const std::vector<OpCost> &costs, int num_runs);

// Starts a profile, which is logged when the process exits. Later calls do nothing.
void LogProfileAtExit();

}  // namespace jebena
