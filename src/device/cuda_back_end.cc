#include "device/cuda_back_end.h"

#include <dlfcn.h>

#include <cstdlib>

#include "base/error.h"
#include "base/files.h"

namespace jebena {
namespace {

const char *ChosenBackEnd() { return std::getenv("JEBENA_CUDA_BACK_END"); }

}  // namespace

std::string CudaBackEndPath() {
  if (ChosenBackEnd() != nullptr) return ChosenBackEnd();
  return BesideLibrary("libjebena_cuda.so");
}

bool MayHaveGpu() {
  return ChosenBackEnd() != nullptr || dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL) != nullptr;
}

std::unique_ptr<Device> OpenCudaDevice(const CudaRequest &request, const std::string &back_end) {
  if (!FileExists(back_end))
    JEBENA_ERROR << "This build has no CUDA back end (" << back_end
                 << "), which needs nvcc on the PATH.";
  void *library = dlopen(back_end.c_str(), RTLD_NOW | RTLD_LOCAL);
  void *open = library != nullptr ? dlsym(library, "JebenaOpenCudaDevice") : nullptr;
  if (open == nullptr) JEBENA_ERROR << "Cannot load the CUDA back end: " << dlerror() << ".";
  return std::unique_ptr<Device>(reinterpret_cast<Device *(*)(const CudaRequest &)>(open)(request));
}

}  // namespace jebena
