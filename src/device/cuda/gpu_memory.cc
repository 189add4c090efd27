#include "device/cuda/gpu_memory.h"

#include <algorithm>
#include <string>

#include "base/error.h"
#include "device/slab.h"
#include "device/system_memory.h"

namespace jebena {
namespace {

template <class Function>
bool FetchFromDriver(const char *name, Function *function) {
  constexpr unsigned kDriverApi = 12000;  // These functions have not changed since this version.
  void *address = nullptr;
  if (cudaGetDriverEntryPointByVersion(name, &address, kDriverApi, cudaEnableDefault, nullptr) !=
      cudaSuccess)
    return false;
  *function = reinterpret_cast<Function>(address);
  return address != nullptr;
}

[[noreturn]] void FailForMemory(Index needed) {
  std::size_t free = 0, total = 0;
  cudaMemGetInfo(&free, &total);
  throw OutOfMemory("Out of GPU memory: " + std::to_string(DivideRoundingUp(needed, 1 << 20)) +
                    " MiB more are needed, but only " + std::to_string(free >> 20) +
                    " of the card's " + std::to_string(total >> 20) +
                    " MiB are free. Other programs may be using the card.");
}

}  // namespace

GpuMemory::GpuMemory(const Launcher &launcher, int device_index, Index capacity, bool separate)
    : launcher_(launcher) {
  properties_.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties_.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  properties_.location.id = device_index;
  if (!separate && !Reserve(capacity))
    JEBENA_WARN << "The driver cannot map GPU memory, so each tensor is allocated alone, slowly.";
}

GpuMemory::~GpuMemory() {
  cudaStreamSynchronize(launcher_.Stream());
  for (Index offset = 0; offset < mapped_; offset += piece_size_)
    driver_.unmap(base_ + offset, piece_size_);
  if (base_ != 0) driver_.unreserve(base_, reserved_);
}

bool GpuMemory::Reserve(Index capacity) {
  std::size_t granularity = 0;
  if (!(FetchFromDriver("cuMemGetAllocationGranularity", &driver_.granularity) &&
        FetchFromDriver("cuMemAddressReserve", &driver_.reserve) &&
        FetchFromDriver("cuMemAddressFree", &driver_.unreserve) &&
        FetchFromDriver("cuMemCreate", &driver_.create) &&
        FetchFromDriver("cuMemRelease", &driver_.release) &&
        FetchFromDriver("cuMemMap", &driver_.map) &&
        FetchFromDriver("cuMemUnmap", &driver_.unmap) &&
        FetchFromDriver("cuMemSetAccess", &driver_.set_access)) ||
      driver_.granularity(&granularity, &properties_, CU_MEM_ALLOC_GRANULARITY_RECOMMENDED) !=
          CUDA_SUCCESS)
    return false;
  piece_size_ = RoundUp(kGpuPieceSize, static_cast<Index>(granularity));
  reserved_ = RoundUp(capacity, piece_size_);
  CUdeviceptr base = 0;
  if (driver_.reserve(&base, reserved_, 0, 0, 0) != CUDA_SUCCESS) return false;
  base_ = base;
  return true;
}

void *GpuMemory::Claim(Index offset, Index bytes) {
  if (base_ == 0) {
    void *memory = nullptr;
    const cudaError_t status = cudaMalloc(&memory, std::max<Index>(bytes, 1));
    if (status == cudaErrorMemoryAllocation) FailForMemory(bytes);
    launcher_.Check(status, "allocating memory");
    return memory;
  }
  while (mapped_ < offset + bytes) MapAnotherPiece(offset + bytes - mapped_);
  return reinterpret_cast<void *>(base_ + offset);
}

void GpuMemory::Release(void *memory) const noexcept {
  if (base_ != 0) return;
  cudaStreamSynchronize(launcher_.Stream());
  cudaFree(memory);
}

void GpuMemory::MapAnotherPiece(Index needed) {
  CUmemGenericAllocationHandle piece = 0;
  const CUresult status = driver_.create(&piece, piece_size_, &properties_, 0);
  if (status == CUDA_ERROR_OUT_OF_MEMORY) FailForMemory(std::max(needed, piece_size_));
  Check(status, "allocating memory");
  const CUresult mapping = driver_.map(base_ + mapped_, piece_size_, 0, piece, 0);
  driver_.release(piece);  // The mapping keeps it alive.
  Check(mapping, "mapping memory");
  const CUmemAccessDesc access{properties_.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  Check(driver_.set_access(base_ + mapped_, piece_size_, &access, 1), "opening memory");
  mapped_ += piece_size_;
}

void GpuMemory::Check(CUresult status, const char *action) const {
  if (status != CUDA_SUCCESS)
    launcher_.Fail(action, ("driver error " + std::to_string(status)).c_str());
}

}  // namespace jebena
