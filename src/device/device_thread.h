#pragma once

#include <functional>

#include "device/device_options.h"

namespace jebena {

// Does the work of any number of callers on the one thread that owns a GPU, in turn. CUDA's current
// device belongs to a thread, and our back end has no locks. Threads may share the CPU, so its work
// runs on the caller's thread.
class DeviceThread {
 public:
  // The thread of the GPU that the options may open. The options are not checked.
  explicit DeviceThread(const DeviceOptions &options);
  // The CPU's.
  DeviceThread() = default;

  // Waits for `work` to finish, and rethrows its exception. `work` may call Run again.
  void Run(const std::function<void()> &work) const;

  class Worker;

 private:
  Worker *worker_ = nullptr;
};

}  // namespace jebena
