#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <set>

#include "distributed/process_group.h"
#include "train/feed/known_peaks.h"
#include "train/feed/peak_predictor.h"

namespace jebena {

// The utterances of a planned batch, or of one rank's shard of it.
struct BatchCounts {
  Index utterances = 0;  // Usable ones.
  Index too_large = 0;   // Known from the start not to fit in memory.
  Index failed = 0;      // Found unusable when read.
  double seconds = 0;
};

// One rank's shard of a planned batch, in parts (micro-batches) that fit in memory and whose
// gradients are accumulated. No part is empty.
struct Shard {
  std::optional<Index> step;  // None in evaluation.
  std::vector<Batch> parts;
  Index peak = 0;  // Of the largest part: predicted, or a bound if that is within the budget.
  BatchCounts counts;
  std::vector<std::string> unreadable, over_budget;  // The reason for each utterance that failed.

  std::vector<std::string> Ids() const;
};

// A corpus's planned batches, as this rank runs them within `budget` bytes of the slab.
class BatchFeed {
 public:
  // Names the utterances that cannot fit alone, and throws if none can. For training, they are
  // tried at `sample_step`.
  BatchFeed(const Corpus &corpus, std::optional<Index> sample_step, const PeakPredictor &predictor,
            Index budget, ProcessGroup *group);

  const Corpus &GetCorpus() const { return corpus_; }
  // Of the corpus's own utterances, without the clips that have no words.
  Index NumUsable() const { return corpus_.NumUsable() - NumTooLarge(); }
  // All utterances that have been left out so far, on any rank.
  Index NumSkipped() const { return corpus_.NumExcluded() + NumTooLarge() + Size(reported_); }

  // May run on another thread, so that predicting memory does not delay the step.
  Shard Load(const std::vector<Index> &planned, std::optional<Index> step) const;
  // Sums the counts over all ranks' shards, and warns once of each utterance that failed.
  BatchCounts SumCounts(const Shard &shard);
  // Calls `attempt`, which runs the parts. While the device runs out of memory, as when another
  // program has taken some, it splits them further and calls it again. Later shards are split as
  // finely.
  void Run(Shard *shard, const std::function<void()> &attempt);

 private:
  Index NumTooLarge() const;
  void FitToTarget(Shard *shard) const;
  // Splits the parts to the target, and leaves out an utterance that alone is over the limit.
  void SplitParts(Shard *shard, std::optional<Index> limit = std::nullopt) const;
  std::string DescribeTooLarge(const Batch &alone) const;

  const Corpus &corpus_;
  const PeakPredictor &predictor_;
  ProcessGroup &group_;
  std::optional<Index> sample_step_;
  Index budget_;
  std::atomic<Index> target_;     // What parts are split to: the budget, until memory runs out.
  Index largest_peak_ = 0;        // Of a usable utterance alone.
  std::vector<Index> too_large_;  // Examples, ascending.
  std::set<std::string> reported_;
  mutable KnownPeaks known_peaks_;
};

}  // namespace jebena
