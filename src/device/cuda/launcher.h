#pragma once

#include <cuda_runtime.h>

#include <functional>
#include <string>
#include <typeinfo>

#include "device/element.h"

namespace jebena {

constexpr int kWarpSize = 32;
constexpr int kBlockSize = 128;  // Of every launch.

// A __global__ function(Arguments, Index num_tasks) whose blocks stride over the tasks.
struct GpuKernel {
  const std::type_info *type;  // Of the arguments, whose name is the kernel's.
  cudaError_t (*start)(unsigned num_blocks, void **arguments, std::size_t shared_bytes,
                       cudaStream_t stream);
  Index tasks_per_block, shared_bytes;

  template <class Arguments, void (*Function)(Arguments, Index)>
  static GpuKernel Of(Index tasks_per_block, Index shared_bytes) {
    const auto start = [](unsigned num_blocks, void **arguments, std::size_t bytes,
                          cudaStream_t stream) {
      return cudaLaunchKernel(Function, dim3(num_blocks), dim3(kBlockSize), arguments, bytes,
                              stream);
    };
    return {&typeid(Arguments), start, tasks_per_block, shared_bytes};
  }
};

bool RegisterGpuKernel(const std::type_info &type, const GpuKernel &for_float32,
                       const GpuKernel &for_bfloat16);
// Takes the name that typeid gives. Null if there is no such kernel.
const GpuKernel *FindGpuKernel(const char *name, ElementType activation_type);

// Owns the stream on which a device's work runs in order. It sizes every grid, and turns every
// failure into an Error that says what was running.
class Launcher {
 public:
  explicit Launcher(int num_multiprocessors);
  ~Launcher();
  Launcher(const Launcher &) = delete;
  Launcher &operator=(const Launcher &) = delete;

  cudaStream_t Stream() const { return stream_; }
  unsigned *TaskCounters() const { return counters_; }
  void SetSynchronous(bool synchronous) { synchronous_ = synchronous; }

  // Does nothing without tasks. `task_size` is for messages.
  void Launch(const GpuKernel &kernel, const void *arguments, Index num_tasks, Index task_size);
  // To be called after a library has queued work. `describe` is kept for later messages.
  void Queued(std::function<std::string()> describe);

  // `action` completes "CUDA failed in ...".
  void Check(cudaError_t status, const char *action) const;
  [[noreturn]] void Fail(const std::string &action, const char *cause) const;

 private:
  cudaStream_t stream_ = nullptr;
  unsigned *counters_ = nullptr;
  Index max_blocks_;
  bool synchronous_ = false;
  std::function<std::string()> describe_latest_;
  const char *latest_op_ = nullptr;
};

}  // namespace jebena
