#include "device/device_options.h"

#include <cstdlib>
#include <map>
#include <mutex>
#include <tuple>

#include "base/error.h"
#include "base/option_set.h"
#include "base/parallel.h"
#include "base/strings.h"
#include "device/cpu/panels/panel_product.h"
#include "device/cuda_back_end.h"
#include "device/profile.h"

namespace jebena {
namespace {

Device &OpenGpu(const DeviceOptions &options, int index) {
  if (!MayHaveGpu()) JEBENA_ERROR << "There is no GPU: NVIDIA's driver is not installed.";
  const char *debug = std::getenv("JEBENA_CUDA_DEBUG");
  const CudaRequest request{
      index, options.precision == "bf16" ? ElementType::kBfloat16 : ElementType::kFloat32,
      options.debug || (debug != nullptr && std::string(debug) == "1"),
      options.precision == "tf32"};
  // Never freed: the CUDA runtime may be gone before static objects are.
  static std::map<std::tuple<int, ElementType, bool, bool>, Device *> opened;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  Device *&device = opened[{index, request.activation_type, request.debug, request.tf32}];
  if (device == nullptr) device = OpenCudaDevice(request).release();
  return *device;
}

Device &OpenCpu(const DeviceOptions &options) {
  const bool is_preferred = options.precision == "auto" && options.prefers_bf16;
  if (options.precision != "bf16" && !(is_preferred && HasBfloat16Instructions()))
    return CpuDevice();
  if (!HasBfloat16Instructions())
    JEBENA_WARN << "This processor has no instructions for bf16, so --precision=float32 is faster.";
  return CpuDevice(ElementType::kBfloat16);
}

// Log it if a GPU is present but unusable, but not if the machine has none.
Device &OpenGpuOrCpu(const DeviceOptions &options) {
  if (!MayHaveGpu()) return OpenCpu(options);
  try {
    Device &gpu = OpenGpu(options, 0);
    JEBENA_LOG << "Using " << gpu.Name() << ".";
    return gpu;
  } catch (const Error &error) {
    JEBENA_LOG << "Using the CPU. " << error.what();
    return OpenCpu(options);
  }
}

Device &OpenNamedGpu(const DeviceOptions &options) {
  const std::string name = options.device == "cuda" ? "cuda:0" : options.device;
  const int index = StartsWith(name, "cuda:") ? ParseNumber<int>(name.substr(5)).value_or(-1) : -1;
  if (index < 0)
    JEBENA_ERROR << "--device must be auto, cpu, cuda or cuda:N, but is " << Quoted(name) << ".";
  try {
    return OpenGpu(options, index);
  } catch (const Error &error) {
    JEBENA_ERROR << "--device=" << options.device << ": " << error.what() << " Use --device=cpu.";
  }
}

}  // namespace

void DeviceOptions::Register(OptionSet *options) {
  options->Register("device", &device, "cpu, cuda, cuda:N, or auto for a GPU if there is one");
  options->Register("num-threads", &num_threads, "CPU threads; 0 is one for each usable processor");
}

void DeviceOptions::RegisterPrecision(OptionSet *options) {
  options->RegisterChoice("precision", &precision,
                          std::vector<std::string>{"auto", "float32", "tf32", "bf16", "int8"},
                          "Of matrix products; tf32 is for a GPU, and int8 for decoding on the "
                          "CPU. auto trains in bf16 "
                          "on a CPU with instructions for it, decodes a quantised model in int8, "
                          "and is otherwise float32");
  options->Register("profile", &profile, "At the end, log the time that each op took");
}

Device &DeviceOptions::OpenForInference() const {
  SetNumThreads(num_threads);
  if (precision == "int8" && StartsWith(device, "cuda"))
    JEBENA_ERROR << "--precision=int8 runs on the CPU only, but --device is " << device
                 << ". Use --device=cpu, or --precision=bf16.";
  Device &opened = !AllowsCpu()                             ? OpenNamedGpu(*this)
                   : device == "cpu" || precision == "int8" ? OpenCpu(*this)
                                                            : OpenGpuOrCpu(*this);
  if ((precision == "bf16" || precision == "tf32") && PrecisionOf(opened) != precision)
    JEBENA_WARN << "--precision=" << precision
                << " needs a GPU from sm_80 on, so this one uses float32.";
  if (profile) {
    opened.SetSynchronous(true);
    LogProfileAtExit();
  }
  return opened;
}

Device &DeviceOptions::Open() const {
  if (precision == "int8")
    JEBENA_ERROR << "--precision=int8 is for decoding only. Train in float32 or bf16, and then use "
                    "asr-quantize.";
  return OpenForInference();
}

}  // namespace jebena
