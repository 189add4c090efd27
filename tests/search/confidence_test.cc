#include "search/confidence.h"

#include <gmock/gmock.h>

#include "search/beam/ctc_search.h"
#include "search/graph/bigram_graph.h"
#include "search/graph/graph_search.h"

namespace jebena {
namespace {

TEST(Confidence, IsAProbabilityThatARivalTokenLowersMoreThanABlankDoes) {
  EXPECT_FLOAT_EQ(TokenConfidence(std::log(0.5f), -INFINITY), 0.5);
  EXPECT_GT(TokenConfidence(std::log(0.5f), std::log(0.5f)), 0.6);
  EXPECT_LT(TokenConfidence(std::log(0.001f), std::log(0.999f)), 0.1);
  EXPECT_EQ(TokenConfidence(1e-6, -20), 1);
  EXPECT_EQ(TokenConfidence(NAN, 0), 0);
}

// Token 1 is in a wide beam from frame 0, but is not likely until frame 2.
TEST(Confidence, EveryCtcSearchGivesATokenItsFirstLikelyFrameAndItsSurestPosterior) {
  const std::vector<float> probabilities{0.998, 0.001, 0.001, 0.998, 0.001, 0.001, 0.05,
                                         0.8,   0.15,  1e-9,  0.9,   0.1,   0.1,   0.8,
                                         0.1,   0.998, 0.001, 0.001, 1e-9,  0.3,   0.7};
  Matrix logits(7, 3);
  for (Index i = 0; i < logits.NumElements(); ++i)
    logits.Data()[i] = 5 + std::log(probabilities[i]);
  CtcScores acoustics(logits);
  const DecodingGraph graph = BigramGraph(TokenBigram::Estimate({{1, 2}}, 3), nullptr);
  for (const Hypothesis &found : {SearchCtcGreedily(logits), SearchCtcPrefixes(logits, 8),
                                  SearchGraph(graph, {}, &acoustics).at(0).hypothesis}) {
    EXPECT_THAT(found.tokens, testing::ElementsAre(1, 2));
    EXPECT_THAT(found.frames, testing::ElementsAre(2, 6));
    EXPECT_THAT(found.confidences,
                testing::ElementsAre(testing::FloatNear(0.9, 1e-5), testing::FloatNear(0.7, 1e-5)));
  }
}

}  // namespace
}  // namespace jebena
