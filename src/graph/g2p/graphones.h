#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "lm/id.h"

namespace jebena {

// A word as numbered letters and phones.
struct SpokenWord {
  std::vector<Id> letters, phones;
};

// A letter with the none, one or two phones that it stands for.
struct Graphone {
  static constexpr Id kMaxSymbols = 1 << 20;  // Of letters, and of phones.
  Id letter, first = kNoId, second = kNoId;

  std::uint64_t Key() const {
    return (static_cast<std::uint64_t>(letter) * (kMaxSymbols + 1) + (first + 1)) *
               (kMaxSymbols + 1) +
           (second + 1);
  }
};

// Divides words' phones among their letters, by graphone probabilities that EM has found.
class GraphoneAligner {
 public:
  explicit GraphoneAligner(const std::vector<SpokenWord> &words);

  // One for each letter. Empty if the word has too many phones, as an abbreviation may.
  std::vector<Graphone> Align(const SpokenWord &word) const;

 private:
  using Table = std::unordered_map<std::uint64_t, double>;

  double Weight(const Graphone &graphone) const;
  void AddExpectedCounts(const SpokenWord &word, Table *counts) const;

  Table probabilities_;
};

}  // namespace jebena
