#include <cuda.h>
#include <sys/mman.h>

#include <cstdlib>
#include <map>

#include "device/slab.h"
#include "emulator/machine.h"

// Device addresses lie in one reserved range. Allocations are far enough from its ends and from
// the driver's reservations that an index which wraps at 32 bits lands in no memory.

namespace jebena::emulator {
namespace {

#ifdef __SANITIZE_THREAD__  // ThreadSanitizer leaves a program less address space.
constexpr Index kGap = Index{1} << 30, kHeapSize = Index{64} << 30, kArenaSize = Index{256} << 30;
#else
constexpr Index kGap = Index{64} << 30, kHeapSize = Index{256} << 30, kArenaSize = Index{4} << 40;
#endif
constexpr Index kGranularity = 2 << 20;
constexpr Index kPoisonedBytes = 1 << 20;  // Of fresh memory; more would take the host's.

using Ranges = std::map<const char *, Index>;  // From start to size.

bool Covers(const Ranges &ranges, const void *address, std::size_t bytes) {
  const char *first = static_cast<const char *>(address), *end = first + bytes;
  auto range = ranges.upper_bound(first);
  if (range == ranges.begin()) return false;
  for (--range; range != ranges.end() && range->first <= first; ++range) {
    first = range->first + range->second;
    if (first >= end) return true;
  }
  return false;
}

struct Memory {
  char *arena = static_cast<char *>(
      mmap(nullptr, kArenaSize, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  char *heap = arena + kGap;
  Slab heap_slab{kHeapSize}, reservation_slab{kArenaSize - 2 * kGap - kHeapSize};
  Ranges allocated, reserved, mapped, accessible, pinned;
  std::map<CUmemGenericAllocationHandle, Index> created;
  CUmemGenericAllocationHandle last_handle = 0;
  Index mapped_bytes = 0;

  char *Reservations() const { return heap + kHeapSize + kGap; }
  Index FreeBytes() const {
    return std::max<Index>(GetSettings().memory - mapped_bytes - heap_slab.BytesInUse(), 0);
  }
};

Memory &GetMemory() {
  static Memory &memory = *new Memory();
  return memory;
}

// Must not be called while work runs.
void Poison(char *fresh, Index bytes) {
  SetDeviceMemoryOpen(true);
  std::memset(fresh, 0xff, std::min(bytes, kPoisonedBytes));
  SetDeviceMemoryOpen(false);
}

char *Pointer(CUdeviceptr address) { return reinterpret_cast<char *>(address); }

bool IsOnCard(const CUmemLocation &location) {
  return location.type == CU_MEM_LOCATION_TYPE_DEVICE && location.id >= 0 &&
         location.id < GetSettings().num_cards;
}

bool IsValid(const CUmemAllocationProp &properties) {
  return properties.type == CU_MEM_ALLOCATION_TYPE_PINNED && IsOnCard(properties.location);
}

}  // namespace

void SetDeviceMemoryOpen(bool open) {
  const Memory &memory = GetMemory();
  const int protection = open ? PROT_READ | PROT_WRITE : PROT_NONE;
  mprotect(memory.heap, RoundUp(memory.heap_slab.Peak(), kGranularity), protection);
  for (const auto &[start, size] : memory.accessible)
    mprotect(const_cast<char *>(start), size, protection);
}

bool IsReservedForDevice(const void *address) {
  return address >= GetMemory().arena && address < GetMemory().arena + kArenaSize;
}

bool IsDeviceMemory(const void *address, std::size_t bytes) {
  return Covers(GetMemory().allocated, address, bytes) ||
         Covers(GetMemory().accessible, address, bytes);
}

Index AllocationSize(const void *address) {
  const Ranges &allocated = GetMemory().allocated;
  if (!IsReservedForDevice(address) || !Covers(allocated, address, 1)) return 0;
  return std::prev(allocated.upper_bound(static_cast<const char *>(address)))->second;
}

bool IsPinned(const void *address, std::size_t bytes) {
  return Covers(GetMemory().pinned, address, bytes);
}

}  // namespace jebena::emulator

// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's.
namespace emulator = jebena::emulator;
using emulator::GetMemory;
using emulator::kGranularity;
using emulator::Pointer;
using jebena::Index;

cudaError_t cudaMemGetInfo(std::size_t *free, std::size_t *total) {
  *free = GetMemory().FreeBytes();
  emulator::Settings &settings = emulator::GetSettings();
  *total = settings.memory;
  if (settings.memory_left > 0) settings.memory = settings.memory_left;
  return cudaSuccess;
}

cudaError_t cudaMalloc(void **memory, std::size_t bytes) {
  if (static_cast<Index>(bytes) > GetMemory().FreeBytes()) return cudaErrorMemoryAllocation;
  char *fresh = GetMemory().heap + GetMemory().heap_slab.Allocate(bytes);
  GetMemory().allocated[fresh] = bytes;
  if (emulator::GetSettings().executes) emulator::Poison(fresh, bytes);
  *memory = fresh;
  return cudaSuccess;
}

cudaError_t cudaFree(void *memory) {
  if (memory == nullptr) return cudaSuccess;
  emulator::FinishAllWork();
  const auto range = GetMemory().allocated.extract(static_cast<char *>(memory));
  if (range.empty()) return cudaErrorInvalidValue;
  GetMemory().heap_slab.Free(range.key() - GetMemory().heap, range.mapped());
  return cudaSuccess;
}

cudaError_t cudaMallocHost(void **memory, std::size_t bytes) {
  *memory = std::calloc(bytes, 1);  // So a card that computes nothing gives zeros.
  GetMemory().pinned[static_cast<char *>(*memory)] = bytes;
  return cudaSuccess;
}

cudaError_t cudaFreeHost(void *memory) {
  emulator::FinishAllWork();
  if (GetMemory().pinned.erase(static_cast<char *>(memory)) == 0) return cudaErrorInvalidValue;
  std::free(memory);
  return cudaSuccess;
}

CUresult cuMemGetAllocationGranularity(std::size_t *granularity,
                                       const CUmemAllocationProp *properties,
                                       CUmemAllocationGranularity_flags) {
  if (!emulator::IsValid(*properties)) return CUDA_ERROR_INVALID_VALUE;
  *granularity = kGranularity;
  return CUDA_SUCCESS;
}

CUresult cuMemAddressReserve(CUdeviceptr *address, std::size_t size, std::size_t alignment,
                             CUdeviceptr hint, unsigned long long flags) {
  if (size == 0 || size % kGranularity != 0 || alignment != 0 || hint != 0 || flags != 0)
    return CUDA_ERROR_INVALID_VALUE;
  char *start =
      GetMemory().Reservations() + GetMemory().reservation_slab.Allocate(size + emulator::kGap);
  GetMemory().reserved[start] = size;
  *address = reinterpret_cast<CUdeviceptr>(start);
  return CUDA_SUCCESS;
}

CUresult cuMemAddressFree(CUdeviceptr address, std::size_t size) {
  if (GetMemory().reserved.erase(Pointer(address)) == 0) return CUDA_ERROR_INVALID_VALUE;
  GetMemory().reservation_slab.Free(Pointer(address) - GetMemory().Reservations(),
                                    size + emulator::kGap);
  return CUDA_SUCCESS;
}

CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, std::size_t size,
                     const CUmemAllocationProp *properties, unsigned long long flags) {
  if (size == 0 || size % kGranularity != 0 || !emulator::IsValid(*properties) || flags != 0)
    return CUDA_ERROR_INVALID_VALUE;
  if (static_cast<Index>(size) > GetMemory().FreeBytes()) return CUDA_ERROR_OUT_OF_MEMORY;
  *handle = ++GetMemory().last_handle;
  GetMemory().created[*handle] = size;
  return CUDA_SUCCESS;
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  return GetMemory().created.erase(handle) == 1 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemMap(CUdeviceptr address, std::size_t size, std::size_t offset,
                  CUmemGenericAllocationHandle handle, unsigned long long flags) {
  const auto piece = GetMemory().created.find(handle);
  if (piece == GetMemory().created.end() || piece->second != static_cast<Index>(size) ||
      offset != 0 || flags != 0 ||
      !emulator::Covers(GetMemory().reserved, Pointer(address), size) ||
      !GetMemory().mapped.emplace(Pointer(address), size).second)
    return CUDA_ERROR_INVALID_VALUE;
  GetMemory().mapped_bytes += size;
  return CUDA_SUCCESS;
}

CUresult cuMemUnmap(CUdeviceptr address, std::size_t size) {
  if (GetMemory().mapped.erase(Pointer(address)) == 0) return CUDA_ERROR_INVALID_VALUE;
  GetMemory().accessible.erase(Pointer(address));
  GetMemory().mapped_bytes -= size;
  madvise(Pointer(address), size, MADV_DONTNEED);
  return CUDA_SUCCESS;
}

CUresult cuMemSetAccess(CUdeviceptr address, std::size_t size, const CUmemAccessDesc *access,
                        std::size_t count) {
  if (count != 1 || !emulator::IsOnCard(access->location) ||
      access->flags != CU_MEM_ACCESS_FLAGS_PROT_READWRITE ||
      !emulator::Covers(GetMemory().mapped, Pointer(address), size))
    return CUDA_ERROR_INVALID_VALUE;
  GetMemory().accessible[Pointer(address)] = size;
  if (emulator::GetSettings().executes) emulator::Poison(Pointer(address), size);
  return CUDA_SUCCESS;
}

cudaError_t cudaGetDriverEntryPointByVersion(const char *name, void **function, unsigned version,
                                             unsigned long long flags, void * /*status*/) {
  if (version < 10020 || flags != cudaEnableDefault) return cudaErrorInvalidValue;
#define JEBENA_ENTRY(entry) {#entry, reinterpret_cast<void *>(&(entry))}
  std::map<std::string, void *> entries{JEBENA_ENTRY(cuMemGetAllocationGranularity),
                                        JEBENA_ENTRY(cuMemAddressReserve),
                                        JEBENA_ENTRY(cuMemAddressFree),
                                        JEBENA_ENTRY(cuMemCreate),
                                        JEBENA_ENTRY(cuMemRelease),
                                        JEBENA_ENTRY(cuMemMap),
                                        JEBENA_ENTRY(cuMemUnmap),
                                        JEBENA_ENTRY(cuMemSetAccess)};
#undef JEBENA_ENTRY
  *function = emulator::GetSettings().has_virtual_memory ? entries[name] : nullptr;
  return cudaSuccess;
}
// NOLINTEND(readability-identifier-naming)
