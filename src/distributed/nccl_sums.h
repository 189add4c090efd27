#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "device/side_stream.h"
#include "distributed/collectives.h"
#include "distributed/nccl_api.h"
#include "distributed/packed_bucket.h"

namespace jebena {

// Sums between the ranks' GPUs, on a stream of their own. One bucket is summed while the device
// goes on to the next, and the host waits for neither. A failure of NCCL itself ends the job.
class Nccl {
 public:
  // Collective. Loads libnccl.so.2, or the file that JEBENA_NCCL names. If any rank cannot, all get
  // null, and rank 0 warns.
  static std::unique_ptr<Nccl> Connect(Device &device, HostCollectives *host);
  Nccl(const nccl::Functions &functions, Device &device, HostCollectives *host);

  // Starts to replace float32 tensors by their sums. Nothing may use them before FinishSums. If
  // memory runs out, nothing has been started.
  void StartSum(const std::vector<Tensor> &bucket);
  // The device's later work sees all sums.
  void FinishSums();
  // Returns once `transfer` has arrived. The caller bounds the wait.
  void Await(const Transfer &transfer);
  void Close();

 private:
  void Check(int result, const char *action);

  nccl::Functions functions_;
  Device &device_;
  HostCollectives &host_;
  std::unique_ptr<SideStream> stream_;
  void *communicator_ = nullptr;
  std::optional<PackedBucket> in_flight_;
};

}  // namespace jebena
