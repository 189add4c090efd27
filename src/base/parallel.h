#pragma once

#include <functional>

#include "base/index.h"

namespace jebena {

// The processors that this process may use: its affinity, capped by its cgroup's quota.
int NumUsableProcessors();
// The same, capped by OMP_NUM_THREADS.
int DefaultNumThreads();

// Sets the size of the one compute pool. 0 means DefaultNumThreads().
void SetNumThreads(int num_threads);

// The threads that a ParallelFor started here would use: 1 inside another, or in a SerialScope.
int NumThreads();

// Calls body(begin, end) on consecutive ranges that cover 0..count-1, each of about `grain` items
// or more. The ranges depend on the number of threads, so results must not depend on the ranges.
// Denormals are flushed to zero meanwhile. If bodies throw, the earliest range's error is rethrown.
void ParallelFor(Index count, Index grain, const std::function<void(Index, Index)> &body);

// While one exists, this thread's ParallelFor calls run on it alone. Background threads use it to
// stay out of the compute pool's way.
class SerialScope {
 public:
  SerialScope();
  ~SerialScope();
  SerialScope(const SerialScope &) = delete;
  SerialScope &operator=(const SerialScope &) = delete;

 private:
  bool was_serial_;
};

}  // namespace jebena
