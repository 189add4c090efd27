#pragma once

#include <type_traits>
#include <typeinfo>

#include "base/error.h"
#include "device/cpu/vector_set.h"
#include "device/device.h"
#include "device/vector_math.h"

// A kernel is a plain struct in namespace jebena::kernels, written once beside its op:
//
//   struct ScaleRows {
//     View x;  const float *scales;  Index num_cols;
//     JEBENA_KERNEL(Index row) {
//       auto *values = lanes.Row(x, row);
//       lanes.For(num_cols, [&](Index c) { values[c] = values[c] * scales[row]; });
//     }
//   };
//   Launch(device, num_rows, num_cols, kernels::ScaleRows{...});
//
// Tasks run in any order and must not write to the same place. CpuLanes documents `lanes`.
// On a GPU the lanes are a warp. A kernel with few and long tasks, such as one for each utterance,
// declares `static constexpr bool kTakesBlock = true` to get a whole block.
//
// A kernel that shares its work among a GPU's threads by hand goes through LaunchOnGpu, and may use
// all of GpuLanes. The one that stands in for it on a CPU goes through LaunchOnCpu.
//
// bench-count-step takes each pointer in a kernel for one pass over a tensor. Where that is far
// off, the kernel says so in a member Describe(traffic); tests/emulator/traffic.h has the calls.
//
// The host compiler builds each kernel for every CPU vector set. nvcc compiles every .cc file that
// includes this header a second time, all as one unit, into the CUDA back end, which finds a kernel
// by its type's name. So kernels, and a file's private helpers, need names unique in the project.

#ifdef JEBENA_GPU_CODE
#include "device/cuda/kernel_registry.h"
#define JEBENA_DEVICE __device__ __forceinline__
#else
#include "device/cpu/cpu_lanes.h"
#define JEBENA_DEVICE JEBENA_INLINE  // Marks a function that takes lanes.
#endif

#define JEBENA_KERNEL(task) \
  template <class Lanes>    \
  JEBENA_DEVICE void operator()(task, [[maybe_unused]] Lanes lanes) const

namespace jebena {

#ifdef JEBENA_GPU_CODE

template <class Kernel>
void Launch(Device &device, Index num_tasks, Index task_size, const Kernel &kernel) {
  static_cast<void>(kIsRegisteredForCuda<Kernel>);
  device.Run({&typeid(Kernel), &kernel, num_tasks, task_size, nullptr});
}

template <class Kernel>
void LaunchOnGpu(Device &device, Index num_tasks, const Kernel &kernel) {
  Launch(device, num_tasks, 1, kernel);
}

template <class Kernel>
void LaunchOnCpu(Device &, Index /*num_tasks*/, Index /*task_size*/, const Kernel &) {}

#else

namespace internal {

// `flatten` inlines the whole kernel, so all of it is built for the vector set named here and none
// of that code can be reached from elsewhere. The copy tells the compiler that no store changes it.
#define JEBENA_DEFINE_CPU_LOOP(name, vector_size, ...)                                  \
  template <class Kernel>                                                               \
  __attribute__((__VA_ARGS__)) void name(const void *bytes, Index begin, Index end) {   \
    const Kernel kernel = *static_cast<const Kernel *>(bytes);                          \
    for (Index task = begin; task < end; ++task) kernel(task, CpuLanes<vector_size>()); \
  }
JEBENA_DEFINE_CPU_LOOP(RunBaseline, 4, flatten)
#ifdef __x86_64__
JEBENA_DEFINE_CPU_LOOP(RunAvx2, 8, flatten, target(JEBENA_AVX2))
JEBENA_DEFINE_CPU_LOOP(RunAvx512, 16, flatten, target(JEBENA_AVX512))
template <class Kernel>
constexpr CpuLoop kCpuLoops[] = {&RunBaseline<Kernel>, &RunAvx2<Kernel>, &RunAvx512<Kernel>};
#else
template <class Kernel>
constexpr CpuLoop kCpuLoops[] = {&RunBaseline<Kernel>};
#endif
#undef JEBENA_DEFINE_CPU_LOOP

}  // namespace internal

// Runs kernel(task, lanes) for each task < num_tasks. `task_size` is roughly the elements that one
// task touches, and only decides whether threads are worth waking.
template <class Kernel>
void Launch(Device &device, Index num_tasks, Index task_size, const Kernel &kernel) {
  static_assert(std::is_trivially_copyable_v<Kernel>);
  if (num_tasks > 0)
    device.Run({&typeid(Kernel), &kernel, num_tasks, task_size, internal::kCpuLoops<Kernel>});
}

template <class Kernel>
void LaunchOnGpu(Device &device, Index num_tasks, const Kernel &kernel) {
  JEBENA_CHECK(device.IsGpu());
  if (num_tasks > 0) device.Run({&typeid(Kernel), &kernel, num_tasks, 1, nullptr});
}

template <class Kernel>
void LaunchOnCpu(Device &device, Index num_tasks, Index task_size, const Kernel &kernel) {
  JEBENA_CHECK(!device.IsGpu());
  Launch(device, num_tasks, task_size, kernel);
}

#endif

// The last i < count with key(i) <= value, or else 0. The keys ascend.
template <class Key>
JEBENA_DEVICE Index LastAtMost(Index value, Index count, Key key) {
  Index low = 0, high = count;
  while (high - low > 1) {
    const Index middle = (low + high) >> 1;
    (key(middle) <= value ? low : high) = middle;
  }
  return low;
}

namespace kernels {

template <class Formula>
struct EachElement {
  static constexpr Index kTaskSize = 1024;
  Formula formula;
  Index count;

  JEBENA_KERNEL(Index task) {
    const Index first = task * kTaskSize;
    lanes.For(Min(count - first, Index{kTaskSize}), [&](Index j) { formula(first + j, lanes); });
  }

  template <class Traffic>
  void Describe(Traffic &traffic) const {
    traffic.Include(formula);
  }
};

}  // namespace kernels

// Runs formula(i, lanes) for each element i < count, vectorised across elements. The formula is
// written like a kernel, but uses `lanes` only for lanes.Row(view, 0)[i].
template <class Formula>
void LaunchPerElement(Device &device, Index count, const Formula &formula) {
  using Kernel = kernels::EachElement<Formula>;
  Launch(device, DivideRoundingUp(count, Kernel::kTaskSize), Kernel::kTaskSize,
         Kernel{formula, count});
}

}  // namespace jebena
