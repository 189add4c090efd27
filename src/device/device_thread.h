#pragma once

#include <functional>

#include "device/device_options.h"

namespace jebena {

// Does the work of any number of callers on the one thread that owns a GPU, in turn. CUDA's current
// device belongs to a thread, and our back end has no locks. Threads may share the CPU, so its work
// is done where it is asked for.
class DeviceThread {
 public:
  // That of the GPU which the options may open. They are not checked.
  explicit DeviceThread(const DeviceOptions &options);
  // The CPU's.
  DeviceThread() = default;

  // Returns when `work` has, and throws what it threw. `work` may call Run again.
  void Run(const std::function<void()> &work) const;

  class Worker;

 private:
  Worker *worker_ = nullptr;
};

}  // namespace jebena
