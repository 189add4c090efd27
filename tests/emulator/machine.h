#pragma once

#include <cuda_runtime.h>

#include <functional>
#include <string>

#include "emulator/emulator.h"

// What the emulator's parts share.

namespace jebena::emulator {

// streams.cc
// Queues work, which runs only when the host waits for it: as late as a real card may run it.
cudaError_t Enqueue(Stream *stream, std::function<void()> work);
void FinishAllWork();
// Ends the running work. From then on every call returns `error`, as after a fault on a card.
[[noreturn]] void Fault(cudaError_t error, const std::string &detail);
// Returns `error`, after noting the detail for cudaGetErrorString.
cudaError_t Refuse(cudaError_t error, const std::string &detail);

// memory.cc
// Device memory can be touched only while queued work runs.
void SetDeviceMemoryOpen(bool open);
bool IsReservedForDevice(const void *address);
bool IsDeviceMemory(const void *address, std::size_t bytes);
bool IsPinned(const void *address, std::size_t bytes);
// Of the cudaMalloc that the address lies in; 0 if there is none.
Index AllocationSize(const void *address);

// traffic.cc
void CountLaunch(const char *name, double bytes);
void CountCopy(const char *name, double bytes);

// threads.cc
constexpr std::size_t kMaxSharedBytes = 48 << 10;
void RunGrid(const std::function<void()> &kernel, dim3 grid, dim3 block, std::size_t shared_bytes);
// After a fault, which leaves threads in the middle of their kernel.
void AbandonThreads();

}  // namespace jebena::emulator
