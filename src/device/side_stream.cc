#include "device/side_stream.h"

#include <dlfcn.h>

#include "base/error.h"
#include "device/cuda_back_end.h"

namespace jebena {

std::unique_ptr<SideStream> OpenSideStream(Device &gpu) {
  void *library = dlopen(CudaBackEndPath().c_str(), RTLD_NOW | RTLD_NOLOAD);
  void *open = library != nullptr ? dlsym(library, "JebenaOpenSideStream") : nullptr;
  JEBENA_CHECK(open != nullptr && gpu.NativeStream() != nullptr);
  return std::unique_ptr<SideStream>(
      reinterpret_cast<SideStream *(*)(void *)>(open)(gpu.NativeStream()));
}

}  // namespace jebena
