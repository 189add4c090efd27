#pragma once

#include <type_traits>
#include <typeinfo>

#include "device/cuda/gpu_lanes.h"

namespace jebena {

template <class Kernel, class = void>
constexpr int kLanesOf = kWarpSize;
template <class Kernel>
constexpr int kLanesOf<Kernel, std::enable_if_t<Kernel::kTakesBlock>> = kBlockSize;

template <class Kernel, class = void>
constexpr Index kSharedBytesOf = GpuLanes<float, kLanesOf<Kernel>>::kSharedBytes;
template <class Kernel>
constexpr Index kSharedBytesOf<Kernel, std::void_t<typename Kernel::Shared>> =
    kReductionBytes + kBlockSize / kLanesOf<Kernel> * sizeof(typename Kernel::Shared);

// The grid strides over the tasks, so no size of the data sets a size of the grid.
template <class Kernel, class Storage, int kWidth>
__global__ void __launch_bounds__(kBlockSize, kLeastResidentBlocks)
    RunTasks(const Kernel kernel, Index num_tasks) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
  if constexpr (std::is_same_v<Storage, float>)  // Such cards never get bfloat16.
#endif
  {
    constexpr Index kTasksPerBlock = kBlockSize / kWidth;
    for (Index task = blockIdx.x * kTasksPerBlock + threadIdx.x / kWidth; task < num_tasks;
         task += gridDim.x * kTasksPerBlock)
      kernel(task, GpuLanes<Storage, kWidth>());
  }
}

template <class Kernel, class Storage>
GpuKernel PortableKernel() {
  constexpr int kWidth = kLanesOf<Kernel>;
  return GpuKernel::Of<Kernel, &RunTasks<Kernel, Storage, kWidth>>(kBlockSize / kWidth,
                                                                   kSharedBytesOf<Kernel>);
}

// Naming this variable makes the back end register the kernel when it is loaded.
template <class Kernel>
inline const bool kIsRegisteredForCuda = RegisterGpuKernel(typeid(Kernel),
                                                           PortableKernel<Kernel, float>(),
                                                           PortableKernel<Kernel, Bfloat16>());

}  // namespace jebena
