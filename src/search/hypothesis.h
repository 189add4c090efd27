#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "base/index.h"

namespace jebena {

// The result of a search.
struct Hypothesis {
  // A negative duration is none.
  void Add(Index token, Index frame, float confidence, Index duration = -1);
  void Reverse();
  // Tokens `first` to `end` - 1.
  Hypothesis Part(Index first, Index end) const;
  // Adds such a part of another.
  void Append(const Hypothesis &other, Index first, Index end);

  std::vector<Index> tokens;
  std::vector<Index> frames;         // The encoder frame at which each token was emitted.
  std::vector<float> confidences{};  // Of each token, in [0, 1]: see TokenConfidence.
  std::vector<Index> durations{};    // Of each token, in frames. Only a TDT head gives them.
};

inline constexpr double kImpossible = -std::numeric_limits<double>::infinity();

// log(exp(a) + exp(b))
inline double LogSum(double a, double b) {
  const double larger = std::max(a, b);
  return std::isinf(larger) ? larger : larger + std::log1p(std::exp(std::min(a, b) - larger));
}

// log of the sum of exp(logits): what to subtract to make them log-probabilities.
float LogNormaliser(const float *logits, Index count);
void NormaliseRows(float *logits, Index num_rows, Index num_cols);

// Keeps the `capacity` best of the items offered to it, best first. The earlier item wins a tie.
template <class Item>
class BestItems {
 public:
  explicit BestItems(Index capacity) : capacity_(capacity) {}

  void Offer(double score, const Item &item) {
    if (Size(items_) == capacity_) {
      if (!(score > items_.back().first)) return;
      items_.pop_back();
    }
    const auto place = std::find_if(items_.begin(), items_.end(),
                                    [&](const auto &entry) { return entry.first < score; });
    items_.emplace(place, score, item);
  }
  // What an offer must beat.
  double Threshold() const { return Size(items_) == capacity_ ? items_.back().first : kImpossible; }
  const std::vector<std::pair<double, Item>> &Items() const { return items_; }
  void Clear() { items_.clear(); }

 private:
  Index capacity_;
  std::vector<std::pair<double, Item>> items_;
};

// Fills `best` with the likeliest tokens, other than blank, whose log-probabilities exceed `floor`.
void FindLikeliestTokens(const float *log_probs, Index vocab_size, double floor,
                         BestItems<Index> *best);

}  // namespace jebena
