#pragma once

#include <memory>
#include <string>

#include "device/device.h"

// The CUDA back end is a library that is loaded on demand, so that no tool maps the CUDA libraries,
// or needs them, unless it uses a GPU.

namespace jebena {

struct CudaRequest {
  int index = 0;
  ElementType activation_type = ElementType::kFloat32;  // A card before sm_80 stays with float32.
  bool debug = false;  // Every launch waits, and every tensor is an allocation of its own.
  bool tf32 = false;   // For the large products of float32 activations, from sm_80 on.
};

// libjebena_cuda.so beside this library, or the file that JEBENA_CUDA_BACK_END names.
std::string CudaBackEndPath();

// False if there can be no GPU. It is much quicker than loading the back end.
bool MayHaveGpu();

// Throws, saying why, if the back end cannot be loaded or the card cannot be used.
std::unique_ptr<Device> OpenCudaDevice(const CudaRequest &request,
                                       const std::string &back_end = CudaBackEndPath());

}  // namespace jebena
