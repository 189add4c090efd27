#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdlib>

#include "emulator/machine.h"

// The card's description, and the calls that queue work: each checks its arguments first.

namespace jebena::emulator {
namespace {

bool IsHostAddress(std::uintptr_t word) {
  const std::uintptr_t page_size = sysconf(_SC_PAGESIZE);
  // Smaller words are counts. Programs are position-independent, so no data lies that low.
  if (word < std::uintptr_t{1} << 36 || IsReservedForDevice(reinterpret_cast<void *>(word)))
    return false;
  unsigned char is_resident = 0;
  return mincore(reinterpret_cast<void *>(word - word % page_size), 1, &is_resident) == 0;
}

Settings SettingsFromEnvironment() {
  Settings settings;
  if (const char *text = std::getenv("JEBENA_EMULATED_SM")) settings.architecture = std::atoi(text);
  if (const char *text = std::getenv("JEBENA_EMULATED_MIB"))
    settings.memory = std::atoll(text) << 20;
  if (const char *text = std::getenv("JEBENA_EMULATED_LEFT_KIB"))
    settings.memory_left = std::atoll(text) << 10;
  if (const char *text = std::getenv("JEBENA_EMULATED_FAULT")) settings.faulty_kernel = text;
  return settings;
}

}  // namespace

Settings &GetSettings() {
  static Settings settings = SettingsFromEnvironment();
  return settings;
}

Counts &GetCounts() {
  static Counts counts;
  return counts;
}

cudaError_t Launch(BoundKernel kernel, dim3 grid, dim3 block, std::size_t shared_bytes,
                   Stream *stream) {
  if (std::min({grid.x, grid.y, grid.z, block.x, block.y, block.z}) == 0)
    return Refuse(cudaErrorInvalidConfiguration, "an empty grid or block");
  if (grid.x > INT_MAX || grid.y > 65535 || grid.z > 65535 || block.x > 1024)
    return Refuse(cudaErrorInvalidConfiguration, "too large a grid or block");
  if (block.x % 32 != 0 || block.y != 1 || block.z != 1)
    return Refuse(cudaErrorInvalidConfiguration, "only rows of whole warps are emulated");
  if (shared_bytes > kMaxSharedBytes)
    return Refuse(cudaErrorInvalidValue, "too much shared memory");
  if (std::any_of(kernel.words.begin(), kernel.words.end(), IsHostAddress))
    return Refuse(cudaErrorInvalidValue, "an argument points to the host's memory");

  CountLaunch(kernel.name, kernel.bytes);
  GetCounts().kernel_names.insert(kernel.name);
  const std::string &faulty = GetSettings().faulty_kernel;
  if (!faulty.empty() && std::string(kernel.name).find(faulty) != std::string::npos)
    return Enqueue(stream, [] { Fault(cudaErrorIllegalAddress, "planted"); });
  return Enqueue(stream,
                 [=, run = std::move(kernel.run)] { RunGrid(run, grid, block, shared_bytes); });
}

}  // namespace jebena::emulator

// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's.
namespace emulator = jebena::emulator;

cudaError_t cudaGetDeviceCount(int *count) {
  *count = emulator::GetSettings().num_cards;
  return *count > 0 ? cudaSuccess : cudaErrorNoDevice;
}

cudaError_t cudaSetDevice(int device) {
  return device >= 0 && device < emulator::GetSettings().num_cards ? cudaSuccess
                                                                   : cudaErrorInvalidDevice;
}

// With one multiprocessor, even tiny tests make the grid stride.
cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device) {
  const int architecture = emulator::GetSettings().architecture;
  *properties = {"an emulated GPU", architecture / 10, architecture % 10, 1};
  return cudaSetDevice(device);
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  const auto lies = [&](const void *address, bool on_device) {
    return on_device ? emulator::IsDeviceMemory(address, bytes)
                     : address != nullptr && !emulator::IsReservedForDevice(address);
  };
  if (!lies(to, kind != cudaMemcpyDeviceToHost) || !lies(from, kind != cudaMemcpyHostToDevice))
    return emulator::Refuse(cudaErrorInvalidValue, "a copy's memory is not where its kind says");
  if (kind == cudaMemcpyHostToDevice && !emulator::IsPinned(from, bytes))
    return emulator::Refuse(cudaErrorInvalidValue, "an upload from memory that is not pinned");
  emulator::CountCopy("cudaMemcpyAsync", (kind == cudaMemcpyDeviceToDevice ? 2.0 : 1.0) * bytes);
  const cudaError_t status = Enqueue(stream, [=] { std::memcpy(to, from, bytes); });
  const bool waits = kind == cudaMemcpyDeviceToHost && !emulator::IsPinned(to, bytes);
  return status == cudaSuccess && waits ? cudaStreamSynchronize(stream) : status;
}

cudaError_t cudaMemsetAsync(void *memory, int value, std::size_t bytes, cudaStream_t stream) {
  if (!emulator::IsDeviceMemory(memory, bytes))
    return emulator::Refuse(cudaErrorInvalidValue, "not device memory");
  emulator::CountCopy("cudaMemsetAsync", bytes);
  return Enqueue(stream, [=] { std::memset(memory, value, bytes); });
}
// NOLINTEND(readability-identifier-naming)
