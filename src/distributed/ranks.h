#pragma once

#include <memory>
#include <string>
#include <vector>

#include "device/device_options.h"
#include "distributed/deadline.h"
#include "tensor/tensor.h"

namespace jebena {

class HostCollectives;
class Nccl;

struct RankOptions {
  double timeout = 600;  // Seconds that a rank waits for the others.
  Index bucket_kib = 32 << 10;

  void Register(OptionSet *options);
};

// The processes that mpirun or srun has started for one job.
//
// OpenDevice, Sum, Gather and the barriers are collective: every rank calls them in the same order,
// from the thread that made this object. With one rank they cost nothing. A wait that outlasts the
// time-out ends the job, and so does an exception that unwinds through this object on any rank.
class Ranks {
 public:
  // The largest bucket. Sums take the memory of one on a CPU, and of two on a GPU.
  static constexpr Index kBucketBytes = 32 << 20;
  // What NCCL takes of a card, for its buffers and its kernels' code: an estimate.
  static constexpr Index kNcclHeadroom = 512 << 20;

  // A single rank, whatever started the process.
  Ranks();
  // Joins the launcher's other tasks, which a process can do once. If there are none, MPI is not
  // loaded. Throws, with the remedy, if there are some that cannot be joined.
  explicit Ranks(const RankOptions &options);
  // Waits for the other ranks.
  ~Ranks();
  Ranks(const Ranks &) = delete;
  Ranks &operator=(const Ranks &) = delete;

  int Rank() const { return rank_; }
  int Count() const { return count_; }
  // The same among the ranks of this machine.
  int LocalRank() const { return local_rank_; }
  int LocalCount() const { return local_count_; }
  // The one that OpenDevice takes, unless the options name another.
  int OwnGpu() const;

  // As options.Open(), but what is left to choose is shared out: each rank of a machine gets a GPU
  // of its own, and ranks that may run on the same processors divide them.
  Device &OpenDevice(DeviceOptions options) const;

  // Replaces each float32 tensor by its sum over the ranks, which all get the same bits. The terms
  // are added in the order of the ranks; but between GPUs, in the order of NCCL's rings.
  void Sum(const std::vector<Tensor> &tensors) const;
  // Whether NCCL makes the sums. Then Sum only queues them, and these can be used too.
  bool SumsBetweenGpus() const { return nccl_ != nullptr; }
  Index BucketBytes() const { return bucket_bytes_; }
  // Starts to sum one bucket beside the device's other work, which may use it after the next Sum.
  void StartSum(const std::vector<Tensor> &bucket) const;
  // A lost rank leaves a GPU stuck in a sum, and then any call to the device may block. While the
  // result exists, that ends the job after the time-out. Null without NCCL.
  std::unique_ptr<Deadline> WatchGpu() const;
  // Waits for a transfer that may follow sums.
  void Await(const Transfer &transfer) const;

  std::vector<double> Sum(const std::vector<double> &values) const;
  // Every rank's bytes, by rank.
  std::vector<std::string> Gather(const std::string &bytes) const;
  void Barrier() const;
  // A barrier with ten times the time-out, to follow work such as reading a corpus or saving a
  // checkpoint.
  void LongBarrier() const;

  // Logs the message as an error, and ends every rank.
  [[noreturn]] void Abort(const std::string &message) const;

 private:
  void SumBetweenGpus(const std::vector<Tensor> &tensors) const;
  void SumBucket(Device &device, float *bucket, Index count) const;

  int rank_ = 0, count_ = 1, local_rank_ = 0, local_count_ = 1;
  int exceptions_at_start_ = 0;
  Index bucket_bytes_ = kBucketBytes;
  std::unique_ptr<HostCollectives> host_;  // Null for a single rank.
  mutable std::unique_ptr<Nccl> nccl_;     // Null unless OpenDevice has given every rank a GPU.
};

}  // namespace jebena
