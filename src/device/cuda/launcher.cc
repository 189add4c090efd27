#include "device/cuda/launcher.h"

#include <cxxabi.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <string_view>
#include <unordered_map>

#include "base/error.h"
#include "device/device.h"
#include "device/profile.h"

namespace jebena {
namespace {

// Several times what one can hold at once, so that uneven tasks even out.
constexpr Index kBlocksPerMultiprocessor = 128;

std::unordered_map<std::string_view, std::array<GpuKernel, 2>> &Registry() {
  static std::unordered_map<std::string_view, std::array<GpuKernel, 2>> kernels;
  return kernels;
}

std::string KernelName(const std::type_info &type) {
  const std::unique_ptr<char, void (*)(void *)> demangled(
      abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr), std::free);
  std::string name = demangled ? demangled.get() : type.name();
  for (const std::string_view prefix : {"jebena::", "kernels::"})
    while (name.find(prefix) != std::string::npos) name.erase(name.find(prefix), prefix.size());
  return name;
}

}  // namespace

bool RegisterGpuKernel(const std::type_info &type, const GpuKernel &for_float32,
                       const GpuKernel &for_bfloat16) {
  return Registry().insert({type.name(), {for_float32, for_bfloat16}}).second;
}

const GpuKernel *FindGpuKernel(const char *name, ElementType activation_type) {
  const auto entry = Registry().find(name);
  if (entry == Registry().end()) return nullptr;
  return &entry->second[activation_type == ElementType::kBfloat16 ? 1 : 0];
}

Launcher::Launcher(int num_multiprocessors)
    : max_blocks_(kBlocksPerMultiprocessor * num_multiprocessors) {
  Check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "making a stream");
  constexpr std::size_t kBytes = Device::kNumTaskCounters * sizeof(unsigned);
  Check(cudaMalloc(&counters_, kBytes), "allocating memory");
  Check(cudaMemsetAsync(counters_, 0, kBytes, stream_), "clearing memory");
}

Launcher::~Launcher() {
  cudaFree(counters_);
  cudaStreamDestroy(stream_);
}

void Launcher::Launch(const GpuKernel &kernel, const void *arguments, Index num_tasks,
                      Index task_size) {
  if (num_tasks <= 0) return;
  const auto describe = [type = kernel.type, num_tasks, task_size] {
    return "the kernel " + KernelName(*type) + " on " + std::to_string(num_tasks) +
           " tasks of size " + std::to_string(task_size);
  };
  const Index num_blocks = std::min((num_tasks - 1) / kernel.tasks_per_block + 1, max_blocks_);
  void *pointers[] = {const_cast<void *>(arguments), &num_tasks};
  const cudaError_t status =
      kernel.start(static_cast<unsigned>(num_blocks), pointers, kernel.shared_bytes, stream_);
  if (status != cudaSuccess) Fail("starting " + describe(), cudaGetErrorString(status));
  Queued(describe);
}

void Launcher::Queued(std::function<std::string()> describe) {
  describe_latest_ = std::move(describe);
  latest_op_ = OpScope::Current();
  if (!synchronous_) return;
  const cudaError_t status = cudaStreamSynchronize(stream_);
  if (status != cudaSuccess) Fail(describe_latest_(), cudaGetErrorString(status));
}

void Launcher::Check(cudaError_t status, const char *action) const {
  if (status != cudaSuccess) Fail(action, cudaGetErrorString(status));
}

void Launcher::Fail(const std::string &action, const char *cause) const {
  std::string earlier;
  if (describe_latest_ && !synchronous_)
    earlier = " A GPU reports faults late, so the cause may be " + describe_latest_() + " (" +
              latest_op_ + ") or earlier work; JEBENA_CUDA_DEBUG=1 finds out which.";
  JEBENA_ERROR << "CUDA failed in " << action << " (" << OpScope::Current() << "): " << cause << "."
               << earlier;
}

}  // namespace jebena
