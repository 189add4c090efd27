#pragma once

#include <memory>

#include "device/device.h"
#include "distributed/collectives.h"
#include "distributed/nccl_api.h"

namespace jebena {

// Sums between the ranks' GPUs, on the device's own stream. Every failure ends the job.
class Nccl {
 public:
  // Collective. Loads libnccl.so.2, or the file that JEBENA_NCCL names. If any rank cannot, all get
  // null, and rank 0 warns.
  static std::unique_ptr<Nccl> Connect(Device &device, HostCollectives *host);
  Nccl(const nccl::Functions &functions, Device &device, HostCollectives *host);

  void StartSum(float *values, Index count);
  // Returns once the device has done its work so far. The caller bounds the wait.
  void Await();
  void Close();

 private:
  void Check(int result, const char *action);

  nccl::Functions functions_;
  Device &device_;
  HostCollectives &host_;
  void *communicator_ = nullptr;
};

}  // namespace jebena
