#pragma once

#include <functional>

namespace jebena {

// Calls work(0) on this thread, and offers work(1) to work(num_threads - 1) to the threads of the
// compute pool. Returns when all calls have. A thread that is late, or that serves another caller,
// never makes its call, so work(0) must be able to do everything; and one may call again, to find
// nothing left. `work` must not throw.
//
// Waiting only for threads that have begun is what lets several jobs share cores: with a barrier,
// as in OpenMP, each op would wait for a thread that has no core, while the others spin.
void RunWithPool(int num_threads, const std::function<void(int)> &work);

}  // namespace jebena
