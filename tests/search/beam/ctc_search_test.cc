#include "search/beam/ctc_search.h"

#include <gtest/gtest.h>

#include <map>

#include "base/random.h"

namespace jebena {
namespace {

TEST(CtcSearch, AWideBeamFindsTheLikeliestSequenceOverAllAlignments) {
  constexpr Index kFrames = 5, kTokens = 3, kAlignments = 243;
  int num_better_than_greedy = 0;
  for (int seed = 0; seed < 30; ++seed) {
    Matrix logits(kFrames, kTokens);
    for (Index i = 0; i < logits.NumElements(); ++i)
      logits.Data()[i] = RandomKey(1).With(seed).Normal(i);
    std::map<std::vector<Index>, double> totals;
    for (Index alignment = 0; alignment < kAlignments; ++alignment) {
      std::vector<Index> tokens;
      double score = 0;
      for (Index t = 0, rest = alignment, previous = 0; t < kFrames;
           ++t, previous = rest % kTokens, rest /= kTokens) {
        score += logits(t, rest % kTokens);
        if (rest % kTokens != 0 && rest % kTokens != previous) tokens.push_back(rest % kTokens);
      }
      totals[tokens] += std::exp(score);
    }
    const auto best =
        std::max_element(totals.begin(), totals.end(),
                         [](const auto &a, const auto &b) { return a.second < b.second; });
    EXPECT_EQ(SearchCtcPrefixes(logits, 100).tokens, best->first) << seed;
    num_better_than_greedy += SearchCtcGreedily(logits).tokens != best->first ? 1 : 0;
  }
  EXPECT_GT(num_better_than_greedy, 0);  // Or the cases would be too easy to show anything.
  EXPECT_TRUE(SearchCtcPrefixes(Matrix(0, 3), 4).tokens.empty());
}

}  // namespace
}  // namespace jebena
