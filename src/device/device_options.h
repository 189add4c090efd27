#pragma once

#include <string>

#include "device/device.h"

namespace jebena {

class OptionSet;

struct DeviceOptions {
  std::string device = "auto";
  int num_threads = 0;
  std::string precision = "auto";
  bool debug = false;  // As CudaRequest's. JEBENA_CUDA_DEBUG=1 sets it too.
  bool profile = false;
  // Whether "auto" is bf16 on a CPU with instructions for it, as it is in training.
  bool prefers_bf16 = false;

  void Register(OptionSet *options);
  // For tools that run a network.
  void RegisterPrecision(OptionSet *options);

  // Sets the number of threads, and returns the device, which lasts as long as the process. It logs
  // each automatic choice, and each request that it cannot follow. Throws if a named GPU is not
  // there. With `profile`, the time of each op from now on is logged when the process ends.
  Device &OpenForInference() const;
  // The same, but refuses int8, which takes no gradient.
  Device &Open() const;

  bool AllowsCpu() const { return device == "auto" || device == "cpu"; }
};

// The value of --precision for the device's products, other than int8.
inline std::string PrecisionOf(const Device &device) {
  if (device.ProductType() == ElementType::kTf32) return "tf32";
  return device.ProductType() == ElementType::kBfloat16 ? "bf16" : "float32";
}

}  // namespace jebena
