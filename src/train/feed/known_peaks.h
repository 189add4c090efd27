#pragma once

#include <array>
#include <mutex>
#include <optional>
#include <vector>

#include "train/feed/corpus.h"

namespace jebena {

// Remembers predicted peaks by the shapes of their batches, to bound those of other batches without
// a prediction. Thread-safe.
//
// A peak is close to a sum, with weights of at least 0, of a constant, and of the batch's totals of
// utterances, frames, tokens, frames squared (attention) and frames times tokens (the losses). So
// if no total is more than r >= 1 times a known batch's, nor is the peak.
class KnownPeaks {
 public:
  // A bound on the peak at any step, if one is known that is at most `limit`.
  std::optional<Index> BoundWithin(Index limit, const Batch &batch) const;
  // Keeps the peak if it would keep similar batches within the limit.
  void Add(const Batch &batch, Index peak, Index limit);

 private:
  using Totals = std::array<double, 5>;
  struct Entry {
    Totals totals;
    Index peak;
  };

  static Totals TotalsOf(const Batch &batch);

  mutable std::mutex mutex_;
  std::vector<Entry> entries_;
};

}  // namespace jebena
