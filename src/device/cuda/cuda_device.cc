#include <string>

#include "base/error.h"
#include "device/cuda/gpu_memory.h"
#include "device/cuda/products.h"
#include "device/cuda/transfers.h"
#include "device/cuda_back_end.h"
#include "device/device_options.h"
#include "device/system_memory.h"

namespace jebena {
namespace {

// All work runs in order on one stream, so memory that the host frees can be handed out at once.
// Only the thread that opened the device may use it.
class CudaDevice : public Device {
 public:
  CudaDevice(const CudaRequest &request, const cudaDeviceProp &card, Index capacity,
             const DeviceTraits &traits)
      : Device(nullptr, capacity, traits),
        name_(card.name),
        launcher_(card.multiProcessorCount),
        memory_(launcher_, request.index, capacity, /*separate=*/request.debug),
        transfers_(launcher_),
        products_(*this, launcher_) {
    launcher_.SetSynchronous(request.debug);
  }

  std::string Name() const override { return name_ + " (" + PrecisionOf(*this) + ")"; }

  void Upload(void *to, const void *from, Index bytes) override {
    transfers_.Upload(to, from, bytes);
  }
  void Download(void *to, const void *from, Index bytes) override {
    if (bytes == 0) return;
    launcher_.Check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, launcher_.Stream()),
                    "a download");
    Wait();
  }
  std::unique_ptr<Transfer> StartDownload(const void *from, Index bytes) override {
    return transfers_.StartDownload(from, bytes);
  }
  void Copy(void *to, const void *from, Index bytes) override {
    if (bytes == 0) return;
    launcher_.Check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, launcher_.Stream()),
                    "a copy");
  }
  void Clear(void *memory, Index bytes) override {
    if (bytes == 0) return;
    launcher_.Check(cudaMemsetAsync(memory, 0, bytes, launcher_.Stream()), "clearing memory");
  }

  void Run(const KernelCall &call) override {
    const GpuKernel *kernel = FindGpuKernel(call.type->name(), ActivationType());
    JEBENA_CHECK(kernel != nullptr) << "The CUDA back end lacks " << call.type->name() << ".";
    launcher_.Launch(*kernel, call.kernel, call.num_tasks, call.task_size);
  }

  void Wait() override {
    launcher_.Check(cudaStreamSynchronize(launcher_.Stream()), "waiting for results");
  }
  void SetSynchronous(bool synchronous) override { launcher_.SetSynchronous(synchronous); }
  void *NativeStream() const override { return launcher_.Stream(); }
  unsigned *TaskCounters() const override { return launcher_.TaskCounters(); }

 private:
  void *Claim(Index offset, Index bytes) override { return memory_.Claim(offset, bytes); }
  void Release(void *memory) noexcept override { memory_.Release(memory); }
  void RunProducts(const std::vector<Gemm> &products) override { products_.Run(products); }

  std::string name_;
  Launcher launcher_;
  GpuMemory memory_;
  Transfers transfers_;
  Products products_;
};

Device *OpenDevice(const CudaRequest &request) {
  const auto check = [&](cudaError_t status) {
    if (status != cudaSuccess)
      JEBENA_ERROR << "Cannot open GPU " << request.index << ": " << cudaGetErrorString(status)
                   << ".";
  };
  int count = 0;
  check(cudaGetDeviceCount(&count));
  if (request.index >= count)
    JEBENA_ERROR << "There is no GPU " << request.index << ", but only " << count << " from 0.";
  cudaDeviceProp card{};
  check(cudaGetDeviceProperties(&card, request.index));
  if (10 * card.major + card.minor < 75)
    JEBENA_ERROR << card.name << " is an sm_" << card.major << card.minor
                 << " card, but sm_75 or later is needed.";
  check(cudaSetDevice(request.index));
  std::size_t free = 0, total = 0;
  check(cudaMemGetInfo(&free, &total));
  const Index capacity = static_cast<Index>(free) - kGpuHeadroom;
  if (capacity <= 0)
    JEBENA_ERROR << "GPU " << request.index << " has only " << (free >> 20) << " MiB free.";
  DeviceTraits traits{/*is_gpu=*/true,
                      card.major >= 8 ? request.activation_type : ElementType::kFloat32};
  if (card.major >= 8 && request.tf32) traits.product_type = ElementType::kTf32;
  return new CudaDevice(request, card, capacity, traits);
}

}  // namespace
}  // namespace jebena

#define JEBENA_EXPORT extern "C" __attribute__((visibility("default")))

JEBENA_EXPORT jebena::Device *JebenaOpenCudaDevice(const jebena::CudaRequest &request) {
  return jebena::OpenDevice(request);
}

// Takes the name that typeid gives the kernel. It needs no GPU.
JEBENA_EXPORT bool JebenaHasCudaKernel(const char *name) {
  return jebena::FindGpuKernel(name, jebena::ElementType::kFloat32) != nullptr;
}
