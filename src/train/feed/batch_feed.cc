#include "train/feed/batch_feed.h"

#include <algorithm>
#include <utility>

#include "base/counted.h"
#include "base/strings.h"
#include "device/slab.h"
#include "train/feed/batch_parts.h"

namespace jebena {

std::vector<std::string> Share::Ids() const {
  std::vector<std::string> ids;
  for (const Batch &part : parts) ids.insert(ids.end(), part.ids.begin(), part.ids.end());
  return ids;
}

BatchFeed::BatchFeed(const Corpus &corpus, std::optional<Index> sample_step,
                     const PeakPredictor &predictor, Index room, Team *team)
    : corpus_(corpus), predictor_(predictor), team_(*team), room_(room), target_(room) {
  std::vector<Corpus::Extent> extents(corpus.NumExamples());
  for (Index e = 0; e < Size(extents); ++e) extents[e] = corpus.ExtentOf(e);
  too_large_ = FindTooLarge(extents, [&](Index example) {
    const Index peak = predictor.Peak(corpus.Outline(example), sample_step, /*is_part=*/true);
    if (peak <= room) largest_peak_ = std::max(largest_peak_, peak);
    return peak <= room;
  });
  if (NumUsable() == 0)
    JEBENA_ERROR << "No utterance of " << corpus.Path() << " fits in memory. "
                 << DescribeTooLarge(corpus.Outline(0));
  for (const Index example : too_large_)
    JEBENA_WARN << "Skipping an utterance of " << corpus.Path() << ". "
                << DescribeTooLarge(corpus.Outline(example));
}

std::string BatchFeed::DescribeTooLarge(const Batch &alone) const {
  return "Utterance " + alone.ids[0] + ", with " + Counted(Size(alone.transcripts[0]), "token") +
         ", alone needs more than the " + std::to_string(room_ >> 20) +
         " MiB that a step may take. Raise --max-memory, or cut it with a segments file.";
}

Share BatchFeed::Load(const std::vector<Index> &planned, std::optional<Index> step) const {
  std::vector<Index> usable, frames, own;
  for (const Index example : planned) {
    if (std::binary_search(too_large_.begin(), too_large_.end(), example)) continue;
    usable.push_back(example);
    frames.push_back(corpus_.ExtentOf(example).frames);
  }
  const std::vector<std::vector<Index>> dealt = Deal(frames, team_.Count());
  for (const Index i : dealt[team_.Rank()]) own.push_back(usable[i]);

  Share share;
  share.step = step;
  Batch batch = corpus_.Load(own, step);
  share.unreadable = std::move(batch.faults);
  share.tally.seconds = batch.seconds;
  if (team_.IsLeader()) share.tally.too_large = Size(planned) - Size(usable);
  if (!batch.ids.empty()) share.parts.push_back(std::move(batch));
  // Predicting costs a small model 2% of its step, and is needless far below the room. A batch has
  // no padding, so it takes at most the sum of its utterances, but for a step's random choices.
  constexpr Index kMargin = 4;
  share.peak = kMargin * Size(own) * largest_peak_;
  if (share.peak > target_) Divide(&share, /*limit=*/room_);
  share.tally.utterances = Size(share.Ids());
  share.tally.failed = Size(share.unreadable) + Size(share.outgrown);
  return share;
}

void BatchFeed::Divide(Share *share, std::optional<Index> limit) const {
  const auto peak_of_part = [&](const Batch &part) {
    return predictor_.Peak(part, share->step, /*is_part=*/true);
  };
  std::vector<Batch> batches = std::exchange(share->parts, {});
  share->peak = 0;
  for (Batch &batch : batches) {
    const Index peak = predictor_.Peak(batch, share->step, /*is_part=*/Size(batches) > 1);
    for (Part &part : SplitToFit({std::move(batch), peak}, target_, peak_of_part)) {
      // A step's random choices may take an utterance that only just fitted over the edge.
      if (limit && part.peak > *limit) {
        share->outgrown.push_back(DescribeTooLarge(part.batch));
        continue;
      }
      share->peak = std::max(share->peak, part.peak);
      share->parts.push_back(std::move(part.batch));
    }
  }
}

Tally BatchFeed::Agree(const Share &share) {
  Tally all = share.tally;
  team_.Sum(&all.utterances, &all.too_large, &all.failed, &all.seconds);
  if (all.failed == 0) return all;
  // The corpus has warned of what the leader itself could not read.
  if (team_.IsLeader()) named_.insert(share.unreadable.begin(), share.unreadable.end());
  std::vector<std::string> reasons = share.unreadable;
  reasons.insert(reasons.end(), share.outgrown.begin(), share.outgrown.end());
  for (const std::string &of_rank : team_.Gather(Join(reasons, std::string(1, '\0')))) {
    for (const std::string &reason : Split(of_rank, '\0'))
      if (named_.insert(reason).second)
        JEBENA_WARN << "Skipping an utterance of " << corpus_.Path() << ". " << reason;
  }
  return all;
}

void BatchFeed::Run(Share *share, const std::function<void()> &attempt) {
  if (target_ < room_ && share->peak > target_) Divide(share);
  while (true) {
    try {
      return attempt();
    } catch (const OutOfMemory &) {
      const Index num_parts = Size(share->parts);
      if (num_parts == share->tally.utterances) throw;
      while (Size(share->parts) == num_parts) {
        target_ = std::min<Index>(target_, share->peak) * 3 / 4;
        Divide(share);
      }
      JEBENA_WARN << "The device has less memory than it had; another program may have taken some. "
                  << "Trying again in " << share->parts.size() << " parts of at most "
                  << (target_ >> 20) << " MiB.";
    }
  }
}

}  // namespace jebena
