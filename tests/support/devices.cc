#include "support/devices.h"

#include <cstdlib>

#include "base/error.h"
#include "device/cpu/vector_set.h"
#include "device/device_options.h"
#include "emulator/emulator.h"
#include "support/paths.h"

namespace jebena {

void OnCpu(const DeviceTest &body) {
  for (const VectorSet set : {VectorSet::kBaseline, VectorSet::kAvx2, VectorSet::kAvx512}) {
    if (set > WidestVectorSet()) break;
    UseVectorSet(set);
    SCOPED_TRACE(CpuDevice().Name());
    body(CpuDevice());
  }
}

std::string EmulatedBackEndPath() { return ToolPath("../lib/libjebena_emulated.so"); }

std::unique_ptr<Device> OpenEmulatedGpu(const CudaRequest &request) {
  return OpenCudaDevice(request, EmulatedBackEndPath());
}

bool IsEmulated(const Device &device) {
  return device.Name().find("emulated") != std::string::npos;
}

void OnEmulatedGpu(const DeviceTest &body, ElementType activation_type) {
  emulator::Reset();
  const std::unique_ptr<Device> device = OpenEmulatedGpu({0, activation_type});
  body(*device);
  device->Wait();  // Work whose results the test ignored must not fault either.
}

void OnRealGpu(const DeviceTest &body, ElementType activation_type) {
  Device *device = nullptr;
  try {
    device =
        &DeviceOptions{"cuda", 0, activation_type == ElementType::kBfloat16 ? "bf16" : "float32"}
             .Open();
  } catch (const Error &error) {
    ASSERT_EQ(std::getenv("JEBENA_BUNDLE"), nullptr) << error.what();  // That is run for a GPU.
    GTEST_SKIP() << error.what();
  }
  if (IsEmulated(*device)) GTEST_SKIP() << "JEBENA_CUDA_BACK_END names the emulator.";
  if (device->ActivationType() != activation_type) GTEST_SKIP() << "The card has no bfloat16.";
  body(*device);
  device->Wait();
}

}  // namespace jebena
