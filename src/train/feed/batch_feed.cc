#include "train/feed/batch_feed.h"

#include <algorithm>
#include <utility>

#include "base/counted.h"
#include "base/strings.h"
#include "device/slab.h"
#include "train/feed/batch_parts.h"
#include "train/feed/parallel_load.h"

namespace jebena {

std::vector<std::string> Shard::Ids() const {
  std::vector<std::string> ids;
  for (const Batch &part : parts) ids.insert(ids.end(), part.ids.begin(), part.ids.end());
  return ids;
}

BatchFeed::BatchFeed(const Corpus &corpus, std::optional<Index> sample_step,
                     const PeakPredictor &predictor, Index budget, ProcessGroup *group)
    : corpus_(corpus),
      predictor_(predictor),
      group_(*group),
      sample_step_(sample_step),
      budget_(budget),
      target_(budget) {
  std::vector<Corpus::Extent> extents(corpus.NumExamples());
  for (Index e = 0; e < Size(extents); ++e) extents[e] = corpus.ExtentOf(e);
  too_large_ = FindTooLarge(extents, [&](Index example) {
    const Index peak = predictor.Peak(corpus.Placeholder(example), sample_step, /*is_part=*/true);
    if (peak <= budget) largest_peak_ = std::max(largest_peak_, peak);
    return peak <= budget;
  });
  if (NumUsable() == 0)
    JEBENA_ERROR << "No utterance of " << corpus.Path() << " fits in memory. "
                 << DescribeTooLarge(corpus.Placeholder(0));
  for (const Index example : too_large_)
    JEBENA_WARN << "Skipping an utterance of " << corpus.Path() << ". "
                << DescribeTooLarge(corpus.Placeholder(example));
}

Index BatchFeed::NumTooLarge() const {
  return std::lower_bound(too_large_.begin(), too_large_.end(), corpus_.NumUsable()) -
         too_large_.begin();
}

std::string BatchFeed::DescribeTooLarge(const Batch &alone) const {
  return "Utterance " + alone.ids[0] + ", with " + Counted(Size(alone.transcripts[0]), "token") +
         ", alone needs more than the " + std::to_string(budget_ >> 20) +
         " MiB that a step may take. Raise --max-memory, or cut it with asr-segment.";
}

Shard BatchFeed::Load(const std::vector<Index> &planned, std::optional<Index> step) const {
  std::vector<Index> usable, frames, own;
  for (const Index example : planned) {
    if (std::binary_search(too_large_.begin(), too_large_.end(), example)) continue;
    usable.push_back(example);
    frames.push_back(corpus_.ExtentOf(example).frames);
  }
  const std::vector<std::vector<Index>> by_rank = PartitionEvenly(frames, group_.WorldSize());
  for (const Index i : by_rank[group_.Rank()]) own.push_back(usable[i]);

  Shard shard;
  shard.step = step;
  Batch batch = LoadInParallel(corpus_, own, step, predictor_.Traits());
  shard.unreadable = std::move(batch.faults);
  shard.counts.seconds = batch.seconds;
  if (group_.IsRoot()) shard.counts.too_large = Size(planned) - Size(usable);
  if (!batch.ids.empty()) shard.parts.push_back(std::move(batch));
  // Predicting costs a small model 2% of its step, and is needless far below the budget. A batch
  // has no padding, so it takes at most the sum of its utterances, but for a step's random choices.
  constexpr Index kMargin = 4;
  shard.peak = kMargin * Size(own) * largest_peak_;
  if (shard.peak > target_) FitToTarget(&shard);
  shard.counts.utterances = Size(shard.Ids());
  shard.counts.failed = Size(shard.unreadable) + Size(shard.over_budget);
  return shard;
}

// A bound spares only a prediction that would have split nothing, so a resumed run, which knows no
// peaks, has the same parts.
void BatchFeed::FitToTarget(Shard *shard) const {
  if (Size(shard->parts) == 1) {
    if (const std::optional<Index> bound = known_peaks_.BoundWithin(target_, shard->parts[0])) {
      shard->peak = *bound;
      return;
    }
  }
  SplitParts(shard, /*limit=*/budget_);
  // Earlier steps may leave out a loss.
  if (Size(shard->parts) == 1 && shard->step >= sample_step_)
    known_peaks_.Add(shard->parts[0], shard->peak, target_);
}

void BatchFeed::SplitParts(Shard *shard, std::optional<Index> limit) const {
  const auto peak_of_part = [&](const Batch &part) {
    return predictor_.Peak(part, shard->step, /*is_part=*/true);
  };
  std::vector<Batch> batches = std::exchange(shard->parts, {});
  shard->peak = 0;
  for (Batch &batch : batches) {
    const Index peak = predictor_.Peak(batch, shard->step, /*is_part=*/Size(batches) > 1);
    for (Part &part : SplitToFit({std::move(batch), peak}, target_, peak_of_part)) {
      // A step's random choices may push an utterance that only just fitted over the budget.
      if (limit && part.peak > *limit) {
        shard->over_budget.push_back(DescribeTooLarge(part.batch));
        continue;
      }
      shard->peak = std::max(shard->peak, part.peak);
      shard->parts.push_back(std::move(part.batch));
    }
  }
}

BatchCounts BatchFeed::SumCounts(const Shard &shard) {
  BatchCounts all = shard.counts;
  group_.AllReduce(&all.utterances, &all.too_large, &all.failed, &all.seconds);
  if (all.failed == 0) return all;
  // The corpus has warned of what the root rank itself could not read.
  if (group_.IsRoot()) reported_.insert(shard.unreadable.begin(), shard.unreadable.end());
  std::vector<std::string> reasons = shard.unreadable;
  reasons.insert(reasons.end(), shard.over_budget.begin(), shard.over_budget.end());
  for (const std::string &of_rank : group_.AllGather(Join(reasons, std::string(1, '\0')))) {
    for (const std::string &reason : Split(of_rank, '\0'))
      if (reported_.insert(reason).second)
        JEBENA_WARN << "Skipping an utterance of " << corpus_.Path() << ". " << reason;
  }
  return all;
}

void BatchFeed::Run(Shard *shard, const std::function<void()> &attempt) {
  if (target_ < budget_ && shard->peak > target_) SplitParts(shard);
  while (true) {
    try {
      return attempt();
    } catch (const OutOfMemory &) {
      const Index num_parts = Size(shard->parts);
      if (num_parts == shard->counts.utterances) throw;
      while (Size(shard->parts) == num_parts) {
        target_ = std::min<Index>(target_, shard->peak) * 3 / 4;
        SplitParts(shard);
      }
      JEBENA_WARN << "The device has less memory than it had; another program may have taken some. "
                  << "Trying again in " << shard->parts.size() << " parts of at most "
                  << (target_ >> 20) << " MiB.";
    }
  }
}

}  // namespace jebena
