#include "train/feed/known_peaks.h"

#include <algorithm>

namespace jebena {
namespace {

// For a step's random choices, and for gaps in the slab.
constexpr double kPeakMargin = 1.5;
// A batch is kept only if it serves for others of up to this many times its totals, so few are.
constexpr double kLeastReach = 1.1;

}  // namespace

KnownPeaks::Totals KnownPeaks::TotalsOf(const Batch &batch) {
  Totals totals{};
  for (Index u = 0; u < Size(batch.transcripts); ++u) {
    const auto frames = static_cast<double>(batch.NumFrames(u) + 1);
    const auto tokens = static_cast<double>(Size(batch.transcripts[u]) + 1);
    const Totals terms{1, frames, tokens, frames * frames, frames * tokens};
    for (Index i = 0; i < Size(terms); ++i) totals[i] += terms[i];
  }
  return totals;
}

std::optional<Index> KnownPeaks::BoundWithin(Index limit, const Batch &batch) const {
  const Totals totals = TotalsOf(batch);
  const std::lock_guard lock(mutex_);
  for (const Entry &entry : entries_) {
    double ratio = 1;
    for (Index i = 0; i < Size(totals); ++i) ratio = std::max(ratio, totals[i] / entry.totals[i]);
    const double bound = kPeakMargin * ratio * static_cast<double>(entry.peak);
    if (bound <= static_cast<double>(limit)) return static_cast<Index>(bound);
  }
  return std::nullopt;
}

void KnownPeaks::Add(const Batch &batch, Index peak, Index limit) {
  if (batch.transcripts.empty() ||
      kPeakMargin * kLeastReach * static_cast<double>(peak) > static_cast<double>(limit))
    return;
  const std::lock_guard lock(mutex_);
  entries_.push_back({TotalsOf(batch), peak});
}

}  // namespace jebena
