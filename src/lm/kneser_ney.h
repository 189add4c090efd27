#pragma once

#include <string>
#include <utility>
#include <vector>

#include "lm/ngram_model.h"

namespace jebena {

// The n-grams of a text, up to some order, and how often each occurs.
class NgramCounts {
 public:
  NgramCounts(std::string origin, Index order);

  // Adds <s> and </s> unless they are there. Throws if either is anywhere else.
  void AddSentence(const std::vector<std::string> &words);

  // Its weights are unset. Afterwards only Count may be called.
  NgramModel TakeTree() { return std::move(tree_); }
  Index Count(Id ngram) const { return counts_[ngram]; }

 private:
  Id Observe(Id history, Id word, Index count);

  NgramModel tree_;
  std::vector<Index> counts_{0};  // That of the empty history is the number of words predicted.
};

// Interpolated modified Kneser-Ney (Chen and Goodman, 1998), in back-off form:
//   P(w | h) = (a(h w) - D(a(h w))) / a(h) + backoff(h) P(w | h less its first word)
// where a is the count at the top order and after <s>, and otherwise the number of distinct words
// seen before the n-gram; a(h) sums a(h w); and backoff(h) is the mass that the discounts D free.
// Below the unigrams lies the uniform distribution, which is all that <unk> gets.
// It takes the counts' tree, since a copy would double the memory.
NgramModel EstimateKneserNey(NgramCounts *counts, bool logs = true);

}  // namespace jebena
