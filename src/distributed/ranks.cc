#include "distributed/ranks.h"

#include <fmt/format.h>
#include <sched.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <exception>

#include "base/option_range.h"
#include "base/option_set.h"
#include "base/parallel.h"
#include "base/strings.h"
#include "device/cuda_back_end.h"
#include "distributed/collectives.h"
#include "distributed/launcher.h"
#include "distributed/nccl_sums.h"

namespace jebena {
namespace {

// In floats. A bucket on the host stays in the cache from its packing to its unpacking; a GPU's is
// large, since the host waits for each.
constexpr Index kHostBucket = 1 << 19, kGpuBucket = Ranks::kBucketBytes / sizeof(float);

constexpr double kLongTimeoutFactor = 10;

struct Piece {
  float *elements;
  Index count;
};

// The tensors end to end, cut every `bucket_size` elements.
std::vector<std::vector<Piece>> CutIntoBuckets(const std::vector<Tensor> &tensors,
                                               Index bucket_size) {
  std::vector<std::vector<Piece>> buckets;
  Index space_left = 0;
  for (const Tensor &tensor : tensors) {
    for (Index done = 0; done < tensor.NumElements();) {
      if (space_left == 0) {
        buckets.emplace_back();
        space_left = bucket_size;
      }
      const Index count = std::min(tensor.NumElements() - done, space_left);
      buckets.back().push_back({tensor.Data() + done, count});
      done += count;
      space_left -= count;
    }
  }
  return buckets;
}

std::string AffinityBytes() {
  cpu_set_t processors;
  CPU_ZERO(&processors);
  sched_getaffinity(0, sizeof(processors), &processors);
  return {reinterpret_cast<const char *>(&processors), sizeof(processors)};
}

// Under `srun --gpus-per-task=1`, each task sees only its own GPU, as number 0.
bool SeesOneGpu() {
  const char *visible = std::getenv("CUDA_VISIBLE_DEVICES");
  return visible != nullptr && Split(visible, ',').size() == 1;
}

Device &OpenOwnDevice(DeviceOptions options, int gpu_index) {
  const bool is_choice = options.device == "auto";
  if (is_choice || options.device == "cuda") options.device = "cuda:" + std::to_string(gpu_index);
  if (!is_choice) return options.Open();
  try {
    if (MayHaveGpu()) return options.Open();
  } catch (const Error &error) {
    JEBENA_WARN << error.what();
  }
  options.device = "cpu";
  return options.Open();
}

}  // namespace

void RankOptions::Register(OptionSet *options) {
  options->Register("rank-timeout", &timeout,
                    "Under mpirun or srun, the seconds that a rank waits for the others before it "
                    "ends the job");
  options->Register("bucket-kib", &bucket_kib,
                    "The gradients that GPUs exchange at a time, during the backward pass");
}

Ranks::Ranks() = default;

Ranks::Ranks(const RankOptions &options) : exceptions_at_start_(std::uncaught_exceptions()) {
  CheckOptionRange("rank-timeout", options.timeout, 0.1, 1e7);
  CheckOptionRange("bucket-kib", options.bucket_kib, 1, kBucketBytes >> 10);
  bucket_bytes_ = options.bucket_kib << 10;
  Messenger *messenger = JoinLaunchedTasks(options.timeout);
  if (messenger == nullptr) return;
  host_ = std::make_unique<HostCollectives>(messenger, options.timeout);
  const Messenger::Place place = messenger->GetPlace();
  rank_ = place.rank;
  count_ = place.count;
  local_rank_ = place.local_rank;
  local_count_ = place.local_count;
  if (rank_ > 0) SetLogPrefix(fmt::format("{} (rank {})", program_invocation_short_name, rank_));
}

Ranks::~Ranks() {
  if (!host_) return;
  if (std::uncaught_exceptions() > exceptions_at_start_) {
    HostCollectives::FailAtExit(std::move(host_));
    return;
  }
  host_->Barrier("the end of the job", 0, kLongTimeoutFactor);
  if (nccl_) nccl_->Close();
  host_->Leave();
}

int Ranks::OwnGpu() const { return SeesOneGpu() ? 0 : local_rank_; }

Device &Ranks::OpenDevice(DeviceOptions options) const {
  if (!host_) return options.Open();
  const std::string processors = host_->MachineName() + AffinityBytes();
  const std::vector<std::string> all_processors = Gather(processors);
  const int num_sharers = std::count(all_processors.begin(), all_processors.end(), processors);
  // Job runners set that variable for each rank.
  if (options.num_threads == 0 && std::getenv("OMP_NUM_THREADS") == nullptr)
    options.num_threads = std::max(DefaultNumThreads() / num_sharers, 1);

  Device &device = OpenOwnDevice(options, OwnGpu());
  const auto num_gpus = static_cast<int>(Sum(std::vector<double>{device.IsGpu() ? 1.0 : 0.0})[0]);
  if (num_gpus == count_) {
    nccl_ = Nccl::Connect(device, host_.get());
  } else if (num_gpus > 0) {
    JEBENA_ERROR << "Only " << num_gpus << " of the " << count_
                 << " ranks have a GPU. Start one rank for each GPU, or use --device=cpu.";
  }
  return device;
}

void Ranks::Sum(const std::vector<Tensor> &tensors) const {
  if (!host_) return;
  Index total = 0;
  for (const Tensor &tensor : tensors) total += tensor.NumElements();
  host_->Barrier("a sum of tensors", total);
  if (nccl_) return SumBetweenGpus(tensors);
  if (total == 0) return;

  Device &device = tensors[0].GetDevice();
  const Index bucket_size = std::min(total, device.IsGpu() ? kGpuBucket : kHostBucket);
  const Tensor bucket = Tensor::Empty(device, {bucket_size});
  for (const std::vector<Piece> &pieces : CutIntoBuckets(tensors, bucket_size)) {
    Index filled = 0;
    for (const Piece &piece : pieces) {
      device.Copy(bucket.Data() + filled, piece.elements, piece.count * sizeof(float));
      filled += piece.count;
    }
    SumBucket(device, bucket.Data(), filled);
    filled = 0;
    for (const Piece &piece : pieces) {
      device.Copy(piece.elements, bucket.Data() + filled, piece.count * sizeof(float));
      filled += piece.count;
    }
  }
}

void Ranks::SumBetweenGpus(const std::vector<Tensor> &tensors) const {
  const std::unique_ptr<Deadline> deadline = WatchGpu();
  const std::vector<Index> starts = BucketStarts(tensors, bucket_bytes_);
  for (Index b = 0; b + 1 < Size(starts); ++b)
    nccl_->StartSum({tensors.begin() + starts[b], tensors.begin() + starts[b + 1]});
  nccl_->FinishSums();
}

void Ranks::StartSum(const std::vector<Tensor> &bucket) const { nccl_->StartSum(bucket); }

std::unique_ptr<Deadline> Ranks::WatchGpu() const {
  if (!nccl_) return nullptr;
  return std::make_unique<Deadline>(host_->Timeout(), "NCCL has not summed the gradients");
}

void Ranks::Await(const Transfer &transfer) const {
  const std::unique_ptr<Deadline> deadline = WatchGpu();
  if (nccl_) nccl_->Await(transfer);
  transfer.Await();
}

void Ranks::SumBucket(Device &device, float *bucket, Index count) const {
  if (device.IsHost()) return host_->Sum(bucket, count);
  std::vector<float> on_host(count);
  device.Download(on_host.data(), bucket, count * sizeof(float));
  host_->Sum(on_host.data(), count);
  device.Upload(bucket, on_host.data(), count * sizeof(float));
}

std::vector<double> Ranks::Sum(const std::vector<double> &values) const {
  if (!host_) return values;
  host_->Barrier("a sum of numbers", Size(values));
  std::vector<double> sums = values;
  host_->Sum(sums.data(), Size(sums));
  return sums;
}

std::vector<std::string> Ranks::Gather(const std::string &bytes) const {
  return host_ ? host_->Gather(bytes) : std::vector<std::string>{bytes};
}

void Ranks::Barrier() const {
  if (host_) host_->Barrier("a barrier");
}

void Ranks::LongBarrier() const {
  if (host_) host_->Barrier("a barrier", 0, kLongTimeoutFactor);
}

void Ranks::Abort(const std::string &message) const {
  if (host_) host_->Abort(message);
  ExitWithError(message);
}

}  // namespace jebena
