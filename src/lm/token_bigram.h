#pragma once

#include <vector>

#include "base/index.h"

namespace jebena {

// The language model that MMI trains with: the probability of token w after token h is
//   W(h, w) = f(h, w) + backoff[h] unigram[w],  where f is sparse.
// Blank never occurs in a transcript, so row 0 is the start of a sentence and column 0 its end.
struct TokenBigram {
  // Interpolated Kneser-Ney. Every pair has some probability, and every row sums to 1.
  static TokenBigram Estimate(const std::vector<std::vector<Index>> &transcripts, Index vocab_size);

  Index VocabSize() const { return Size(unigram); }
  double Probability(Index history, Index token) const;
  // From the start of the sentence to its end; -infinity if a pair is impossible.
  double LogProbability(const std::vector<Index> &transcript) const;

  // Throws unless the members fit together and hold probabilities.
  void Check() const;

  std::vector<float> unigram, backoff;  // [V]
  // Row h of f has the entries row_offsets[h] to row_offsets[h + 1] - 1, by rising column.
  std::vector<Index> row_offsets, columns;
  std::vector<float> seen;
};

}  // namespace jebena
