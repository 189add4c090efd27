#pragma once

// Stands in for the part of the CUDA runtime that the back end uses. The same sources are built
// against NVIDIA's headers, so the two cannot differ in what they accept. Values of enumerators
// do, and all functions have C++ linkage, so this and the real runtime can share a process.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <type_traits>
#include <typeinfo>
#include <vector>

#include "emulator/traffic.h"

// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's.
#define __global__
#define __device__
#define __forceinline__ inline __attribute__((always_inline))
#define __launch_bounds__(threads, blocks)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __shared__  // Only for the launch's dynamic shared memory, which the emulator defines.

#pragma GCC visibility push(default)

enum cudaError_t {
  cudaSuccess,
  cudaErrorInvalidValue,
  cudaErrorMemoryAllocation,
  cudaErrorInvalidConfiguration,
  cudaErrorInvalidDevice,
  cudaErrorNoDevice,
  cudaErrorNotReady,
  cudaErrorIllegalAddress,
  cudaErrorLaunchFailure
};
enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice };
constexpr unsigned cudaStreamNonBlocking = 1, cudaEventDisableTiming = 2, cudaEnableDefault = 0;

struct dim3 {
  explicit dim3(unsigned along_x = 1, unsigned along_y = 1, unsigned along_z = 1)
      : x(along_x), y(along_y), z(along_z) {}
  unsigned x, y, z;
};

struct cudaDeviceProp {
  const char *name;
  int major, minor, multiProcessorCount;
};

namespace jebena::emulator {

struct Stream;
struct Event;

// One launch, with its arguments bound.
struct BoundKernel {
  std::function<void()> run;
  const char *name;
  std::vector<std::uintptr_t> words;  // Of the arguments, which are searched for host addresses.
  double bytes;
};

cudaError_t Launch(BoundKernel kernel, dim3 grid, dim3 block, std::size_t shared_bytes,
                   Stream *stream);
std::uint64_t ExchangeInWarp(unsigned mask, std::uint64_t value, int lane_mask);
[[noreturn]] void FaultForAlignment();

// A card faults if it moves one of these from or to an address that 16 does not divide.
template <class Element>
struct Four {
  Element x, y, z, w;

  Four(Element first, Element second, Element third, Element fourth)
      : x(first), y(second), z(third), w(fourth) {}
  Four(const Four &other) : Four(other.x, other.y, other.z, other.w) { other.CheckAlignment(); }
  void operator=(const Four &other) {
    CheckAlignment();
    x = other.x;
    y = other.y;
    z = other.z;
    w = other.w;
  }
  void CheckAlignment() const {
    if (reinterpret_cast<std::uintptr_t>(this) % 16 != 0) FaultForAlignment();
  }
};

}  // namespace jebena::emulator

using uint4 = jebena::emulator::Four<unsigned>;
using float4 = jebena::emulator::Four<float>;
inline uint4 make_uint4(unsigned x, unsigned y, unsigned z, unsigned w) { return {x, y, z, w}; }
inline void __stwb(uint4 *to, const uint4 &value) { *to = value; }
inline float4 make_float4(float x, float y, float z, float w) { return {x, y, z, w}; }

using cudaStream_t = jebena::emulator::Stream *;
using cudaEvent_t = jebena::emulator::Event *;

const char *cudaGetErrorString(cudaError_t error);
cudaError_t cudaGetDeviceCount(int *count);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaGetDriverEntryPointByVersion(const char *name, void **function, unsigned version,
                                             unsigned long long flags, void *status);

cudaError_t cudaMemGetInfo(std::size_t *free, std::size_t *total);
cudaError_t cudaMalloc(void **memory, std::size_t bytes);
cudaError_t cudaFree(void *memory);
cudaError_t cudaMallocHost(void **memory, std::size_t bytes);
cudaError_t cudaFreeHost(void *memory);
cudaError_t cudaMemcpyAsync(void *to, const void *from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream);
cudaError_t cudaMemsetAsync(void *memory, int value, std::size_t bytes, cudaStream_t stream);

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags);
cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags);
cudaError_t cudaEventDestroy(cudaEvent_t event);
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream);
cudaError_t cudaEventQuery(cudaEvent_t event);
cudaError_t cudaEventSynchronize(cudaEvent_t event);

extern dim3 threadIdx, blockIdx, blockDim, gridDim;
void __syncwarp();
void __syncthreads();
inline void __threadfence() {}  // Stores are seen at once here, so a missing one does not show.

namespace jebena {
extern std::uint64_t shared_memory[];
}  // namespace jebena

#pragma GCC visibility pop

template <class Element>
cudaError_t cudaMalloc(Element **memory, std::size_t bytes) {
  return cudaMalloc(reinterpret_cast<void **>(memory), bytes);
}
template <class Element>
cudaError_t cudaMallocHost(Element **memory, std::size_t bytes) {
  return cudaMallocHost(reinterpret_cast<void **>(memory), bytes);
}

template <class Value>
Value __shfl_xor_sync(unsigned mask, Value value, int lane_mask) {
  static_assert(std::is_arithmetic_v<Value> && sizeof(Value) >= 4 && sizeof(Value) <= 8);
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof(value));
  bits = jebena::emulator::ExchangeInWarp(mask, bits, lane_mask);
  std::memcpy(&value, &bits, sizeof(value));
  return value;
}

// Threads change only at barriers, so this is atomic.
template <class Value>
Value atomicAdd(Value *address, Value value) {
  const Value old = *address;
  *address = old + value;
  return old;
}

inline unsigned atomicInc(unsigned *address, unsigned limit) {
  const unsigned old = *address;
  *address = old >= limit ? 0 : old + 1;
  return old;
}

// All kernels here take a struct and a count.
template <class Arguments, class Count>
cudaError_t cudaLaunchKernel(void (*function)(Arguments, Count), dim3 grid, dim3 block,
                             void **pointers, std::size_t shared_bytes, cudaStream_t stream) {
  static_assert(std::is_trivially_copyable_v<Arguments> && sizeof(Arguments) + 8 <= 4096);
  Arguments arguments = *static_cast<const Arguments *>(pointers[0]);
  const Count count = *static_cast<const Count *>(pointers[1]);
  std::vector<std::uintptr_t> words;
#if __has_builtin(__builtin_clear_padding)
  __builtin_clear_padding(&arguments);
  words.resize(sizeof(arguments) / sizeof(words[0]));
  if (!words.empty()) std::memcpy(words.data(), &arguments, words.size() * sizeof(words[0]));
#endif
  jebena::emulator::Traffic traffic;
  traffic.Include(arguments);
  const double bytes = traffic.Total(words, count);
  return jebena::emulator::Launch(
      {[=] { function(arguments, count); }, typeid(Arguments).name(), std::move(words), bytes},
      grid, block, shared_bytes, stream);
}
// NOLINTEND(readability-identifier-naming)
