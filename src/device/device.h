#pragma once

#include <memory>
#include <string>
#include <typeinfo>
#include <vector>

#include "device/gemm.h"

namespace jebena {

class Slab;
struct LinearProduct;

// Runs tasks begin..end-1 of the kernel whose bytes are given.
using CpuLoop = void (*)(const void *kernel, Index begin, Index end);

// What Launch hands to a device.
struct KernelCall {
  const std::type_info *type;
  const void *kernel;
  Index num_tasks;
  Index task_size;
  const CpuLoop *cpu_loops;  // One for each VectorSet.
};

// What decides how an op is computed, and so how much memory it takes.
struct DeviceTraits {
  bool is_gpu = false;
  ElementType activation_type = ElementType::kFloat32;
  // To which the large products of a model round their factors. On a GPU it is the activations',
  // or kTf32 for float32.
  ElementType product_type = activation_type;
};

// Bytes on their way to the host.
class Transfer {
 public:
  virtual ~Transfer() = default;
  virtual bool HasArrived() const = 0;
  // Waits for the work that preceded the transfer, but for none that followed.
  virtual const void *Await() const = 0;
};

// Memory, kernels and matrix products. Only kernels and these calls may touch a device's memory.
// Calls take effect in order, but on a GPU possibly after they return; a fault may then surface in
// a later call. A device outlives its allocations and transfers.
class Device {
 public:
  virtual ~Device();
  Device(const Device &) = delete;
  Device &operator=(const Device &) = delete;

  virtual std::string Name() const = 0;
  // Whether Download returns without waiting, so that an op may look at a value to save work.
  virtual bool IsHost() const { return false; }
  const DeviceTraits &Traits() const { return traits_; }
  bool IsGpu() const { return traits_.is_gpu; }
  ElementType ActivationType() const { return traits_.activation_type; }
  ElementType ProductType() const { return traits_.product_type; }

  // Uninitialised memory from the slab, freed when the last copy of the pointer goes.
  std::shared_ptr<void> Allocate(Index bytes);
  Slab &Memory() { return *slab_; }

  // The host's memory may be reused as soon as this returns.
  virtual void Upload(void *device_memory, const void *host_memory, Index bytes) = 0;
  // Waits for all earlier work, which leaves a GPU idle. Readback (readback.h) does not.
  virtual void Download(void *host_memory, const void *device_memory, Index bytes) = 0;
  virtual std::unique_ptr<Transfer> StartDownload(const void *device_memory, Index bytes);
  virtual void Copy(void *to, const void *from, Index bytes) = 0;
  virtual void Clear(void *device_memory, Index bytes) = 0;

  virtual void Run(const KernelCall &call) = 0;

  void Multiply(const Gemm &product) { MultiplyAll({product}); }
  // The products run in any order, so their results must not overlap.
  void MultiplyAll(std::vector<Gemm> products);
  // A linear layer in inference.
  virtual void Project(const LinearProduct &product);

  // Returns when all work so far is done.
  virtual void Wait() {}
  // Makes every call wait, so that errors and the profile point at the right op.
  virtual void SetSynchronous(bool /*synchronous*/) {}
  // The cudaStream_t on which the work runs, for libraries that queue their own; else null.
  virtual void *NativeStream() const { return nullptr; }
  // On a GPU, counters for lanes.IsLast, which are zero between launches.
  static constexpr Index kNumTaskCounters = 8192;
  virtual unsigned *TaskCounters() const { return nullptr; }

 protected:
  Device(void *memory, Index capacity, const DeviceTraits &traits = {});

  // These provide and release the memory behind a range of the slab.
  virtual void *Claim(Index offset, Index /*bytes*/) { return memory_ + offset; }
  virtual void Release(void * /*memory*/) noexcept {}

 private:
  // The shapes have been checked, and on a GPU each product's factors have one type.
  virtual void RunProducts(const std::vector<Gemm> &products) = 0;

  char *memory_;
  std::unique_ptr<Slab> slab_;
  DeviceTraits traits_;
};

// The process's CPU device for products of this type. Its activations are float32 with either, and
// threads may share it.
Device &CpuDevice(ElementType product_type = ElementType::kFloat32);

// A device that allocates but computes nothing, and downloads zeros. Running the real code on it
// gives that code's peak memory on a device with these traits.
std::unique_ptr<Device> MakeShapeOnlyDevice(const DeviceTraits &traits = {});

}  // namespace jebena
