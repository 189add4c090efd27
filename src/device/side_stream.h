#pragma once

#include <memory>

#include "device/device.h"

namespace jebena {

// A further stream of a GPU, on which a library's work runs beside the device's own. No call waits
// on the host. Memory that this work uses must stay allocated until the Join that follows it.
class SideStream {
 public:
  virtual ~SideStream() = default;

  // The cudaStream_t.
  virtual void *Native() const = 0;
  // Later work on this stream follows what the device has been given so far.
  virtual void Fork() = 0;
  // The device's later work follows what this stream has been given so far.
  virtual void Join() = 0;
};

// `gpu` comes from the back end at CudaBackEndPath().
std::unique_ptr<SideStream> OpenSideStream(Device &gpu);

}  // namespace jebena
