#include "train/feed/memory_budget.h"

#include <algorithm>

#include "base/parallel.h"
#include "device/slab.h"
#include "device/system_memory.h"
#include "distributed/ranks.h"
#include "train/feed/parallel_load.h"

namespace jebena {
namespace {

constexpr Index kMiB = 1 << 20;
constexpr Index kFutureOverhead =
    32 * kMiB;                          // Code that has yet to run, and products' partial sums.
constexpr Index kPerThread = 2 * kMiB;  // Products' scratch, and a stack.
// Of the free memory, what --max-memory=auto leaves to other programs.
constexpr Index kSpareGpuPercent = 5, kSpareHostPercent = 20;

// What the host holds beside the slab for a corpus: its plan, and the batches that are being read,
// are waiting, are running or are kept for a diagnosis. Audio is larger than its features.
Index HostBytesFor(const Corpus &corpus, double batch_seconds, Index num_ranks, Index dim) {
  constexpr Index kBatchesHeld = 7, kAudioPerFeatures = 8, kPlanBytesPerUtterance = 48;
  Index total = 0, longest = 0;
  for (Index e = 0; e < corpus.NumUsable(); ++e) {
    total += corpus.ExtentOf(e).frames;
    longest = std::max(longest, corpus.ExtentOf(e).frames);
  }
  const double share = batch_seconds / std::max(corpus.Seconds(), batch_seconds) / num_ranks;
  const Index batch_frames = std::max(longest, static_cast<Index>(share * total));
  // For the most threads, so that their number does not change how batches are split.
  const Index being_read =
      corpus.Dir().stored_features ? longest : std::min(batch_frames, kMaxLoadingThreads * longest);
  return (kBatchesHeld * batch_frames + kAudioPerFeatures * being_read) * dim *
             Index{sizeof(float)} +
         kPlanBytesPerUtterance * corpus.NumUsable();
}

// A model is written from a copy of all but its frozen floats.
Index BytesToWrite(const ParameterStore &store) {
  Index bytes = 0;
  for (const auto &[name, tensor] : store.parameters) {
    if (tensor.AsInt8() != nullptr) bytes += tensor.NumElements();
    if (!tensor.IsConstant() || store.adapters.count(name) > 0)
      bytes += tensor.NumElements() * Index{sizeof(float)};
  }
  return bytes;
}

// A Whiten that is skipped allocates less than was predicted, which can fragment the slab
// differently and raise its peak.
constexpr Index kMarginDivisor = 25;
Index WithSafetyMargin(Index bytes) { return bytes - bytes / kMarginDivisor; }

}  // namespace

MemoryBudget::MemoryBudget(Index max_memory, const Network &network, const Corpus &train,
                           const Corpus &dev, double batch_seconds, Index num_ranks,
                           Index local_ranks)
    : max_memory_(max_memory),
      is_gpu_(network.GetDevice().IsGpu()),
      resident_(network.GetDevice().Memory().BytesInUse()) {
  const Index capacity = network.GetDevice().Memory().Capacity();
  Index fixed = resident_ + (num_ranks > 1 ? Ranks::kBucketBytes : 0);
  Index available = 0, usual_outside = 0, least_outside = 0;
  if (is_gpu_) {
    available = capacity + kGpuHeadroom;
    usual_outside = least_outside = kGpuHeadroom + kGpuPieceSize;
    if (num_ranks > 1) fixed += Ranks::kBucketBytes + Ranks::kNcclHeadroom;
  } else {
    const Index held = ResidentMemory();
    available = held + FreeHostMemory() / local_ranks;
    least_outside =
        std::max<Index>(held - resident_, 0) + kFutureOverhead + kPerThread * NumThreads();
    // Coarse, so that runs of one command split alike although their measurements differ a little.
    usual_outside = RoundUp(least_outside, 128 * kMiB);
    fixed += BytesToWrite(network.store);
    for (const Corpus *corpus : {&train, &dev})
      fixed += HostBytesFor(*corpus, batch_seconds, num_ranks,
                            network.config.InputDim() + corpus->TeacherValuesPerFrame());
  }
  if (max_memory > available)
    JEBENA_WARN << "--max-memory is " << max_memory / kMiB << " MiB, but only " << available / kMiB
                << " MiB are free.";
  const Index left_for_others = available * (is_gpu_ ? kSpareGpuPercent : kSpareHostPercent) / 100;
  total_ = max_memory > 0 ? max_memory : available - left_for_others;
  const auto budget = [&](Index total, Index outside) {
    return WithSafetyMargin(std::min(total - outside - fixed, capacity - resident_));
  };
  usual_budget_ = budget(total_, usual_outside);
  max_budget_ = budget(max_memory > 0 ? max_memory : available, least_outside);
}

StepBudget MemoryBudget::Choose(const std::optional<StepBudget> &saved) const {
  if (saved && saved->max_memory == max_memory_ && saved->is_gpu == is_gpu_) {
    if (saved->bytes <= max_budget_) return *saved;
    JEBENA_WARN << "Steps had " << saved->bytes / kMiB << " MiB before, which are no longer there. "
                << "Batches may be split otherwise from here on.";
  }
  // The resident set also counts a checkpoint while it is read, so the first step's budget must
  // hold one.
  const Index least = is_gpu_ || max_memory_ == 0 ? kMiB : std::max(resident_, kMiB);
  if (usual_budget_ < least)
    JEBENA_ERROR << (max_memory_ > 0 ? "--max-memory allows " : "The free memory allows ")
                 << total_ / kMiB << " MiB, but this model needs at least "
                 << DivideRoundingUp(
                        total_ + (least - usual_budget_) * kMarginDivisor / (kMarginDivisor - 1),
                        kMiB) +
                        1
                 << " MiB to train. Give it more, or choose a smaller --size.";
  return {max_memory_, is_gpu_, usual_budget_};
}

void MemoryBudget::Log(const StepBudget &budget) const {
  JEBENA_LOG << "Of " << total_ / kMiB << " MiB of memory, the model and the optimiser take "
             << DivideRoundingUp(resident_, kMiB) << " MiB, and a step may take "
             << budget.bytes / kMiB << " MiB.";
}

Index PeakMemory(Device &device) {
  return device.IsGpu() ? RoundUp(device.Memory().Peak(), kGpuPieceSize) + kGpuHeadroom
                        : PeakResidentMemory();
}

}  // namespace jebena
