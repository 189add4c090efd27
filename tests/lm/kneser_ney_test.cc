#include "lm/kneser_ney.h"

#include <gmock/gmock.h>

#include <cmath>

#include "base/random.h"
#include "base/strings.h"
#include "lm/pruning.h"
#include "support/run_tool.h"

namespace jebena {
namespace {

// Words from a skewed distribution that depends on the word before.
std::vector<std::vector<std::string>> SkewedSentences(int seed, Index count) {
  std::vector<std::vector<std::string>> sentences(count);
  for (Index s = 0; s < count; ++s) {
    const RandomKey key = RandomKey(seed).With(s);
    for (Index i = 0, word = 0; i < key.Below(9, 99); ++i) {
      word = word % 3 + static_cast<Index>(std::pow(key.Uniform(i) + 0.002, -1.2));
      sentences[s].push_back("w" + NumberToText(word));
    }
  }
  return sentences;
}

NgramCounts CountsOf(const std::vector<std::vector<std::string>> &sentences, Index order) {
  NgramCounts counts("text", order);
  for (const auto &sentence : sentences) counts.AddSentence(sentence);
  return counts;
}

double ProbabilityAfter(const NgramModel &model, const std::string &history_text,
                        const std::string &word) {
  Id history = NgramModel::kEmptyHistory;
  for (const std::string &earlier : SplitWords(history_text))
    history = model.Score(history, model.Words().Find(earlier)).history;
  return std::pow(10, model.Score(history, model.Words().Find(word)).log_prob);
}

void ExpectNormalised(const NgramModel &model) {
  for (Id history = 0; history < Size(model.Ngrams()); ++history) {
    if (model[history].order == model.Order()) continue;
    double sum = 0;
    for (Id word = 0; word < model.Words().size(); ++word)
      sum += std::pow(10, model.Score(history, word).log_prob);
    ASSERT_NEAR(sum, 1, 1e-5) << history;
  }
}

double HeldOutLogProb(const NgramModel &model) {
  double total = 0;
  for (const auto &sentence : SkewedSentences(2, 300)) total += model.SentenceLogProb(sentence);
  return total;
}

NgramModel Estimate(NgramCounts counts) { return EstimateKneserNey(&counts); }

TEST(KneserNey, GivesTheFormulasValuesOnATinyText) {
  const NgramModel model = Estimate(CountsOf({{"a", "b"}, {"a", "b"}, {"b"}}, 2));
  // Distinct words before a, b and </s>: 1, 2 and 1. The discounts 0.5, 1 and 0.5 free half of
  // the mass, for four words with <unk>.
  const double a = 0.5 / 4 + 0.5 / 4, b = 1.0 / 4 + 0.5 / 4;
  EXPECT_NEAR(ProbabilityAfter(model, "", "a"), a, 1e-6);
  EXPECT_NEAR(ProbabilityAfter(model, "", "b"), b, 1e-6);
  EXPECT_NEAR(ProbabilityAfter(model, "", "<unk>"), 0.5 / 4, 1e-6);
  // After <s>: a twice and b once. After b: </s> three times.
  EXPECT_NEAR(ProbabilityAfter(model, "<s>", "a"), (2 - 1 + 1.5 * a) / 3, 1e-6);
  EXPECT_NEAR(ProbabilityAfter(model, "<s>", "b"), (1 - 0.5 + 1.5 * b) / 3, 1e-6);
  EXPECT_NEAR(ProbabilityAfter(model, "b", "a"), 1.5 * a / 3, 1e-6);
}

TEST(KneserNey, EstimatesThreeDiscountsFromTheCounts) {
  // Counts of 1, 1, 1 (with </s>), 2, 2, 3 and 4, so Y = 3/7.
  const NgramModel model = Estimate(CountsOf({SplitWords("a b c c d d e e e f f f f")}, 1));
  const double y = 3.0 / 7, d1 = 1 - 2 * y * 2 / 3, d2 = 2 - 3 * y / 2, d3 = 3 - 4 * y;
  const double share = (3 * d1 + 2 * d2 + 2 * d3) / 8;
  EXPECT_NEAR(ProbabilityAfter(model, "", "a"), (1 - d1 + share) / 14, 1e-6);
  EXPECT_NEAR(ProbabilityAfter(model, "", "c"), (2 - d2 + share) / 14, 1e-6);
  EXPECT_NEAR(ProbabilityAfter(model, "", "f"), (4 - d3 + share) / 14, 1e-6);
}

TEST(KneserNey, EveryDistributionSumsToOne) {
  for (const Index order : {1, 2, 3, 5, 20}) {
    for (const Index size : {1, 150})
      ExpectNormalised(Estimate(CountsOf(SkewedSentences(1, size), order)));
  }
}

TEST(KneserNey, SentenceMarksAreOptionalAtTheEndsAndRefusedWithin) {
  const NgramModel marked = Estimate(CountsOf({{"<s>", "a", "b", "</s>"}}, 3));
  EXPECT_EQ(marked.SentenceLogProb({"a", "b"}),
            Estimate(CountsOf({{"a", "b"}}, 3)).SentenceLogProb({"a", "b"}));
  EXPECT_THAT(ErrorFrom([] { CountsOf({{"a", "</s>", "b"}}, 2); }), testing::HasSubstr("within"));
  EXPECT_EQ(ErrorFrom([] { Estimate(CountsOf({}, 2)); }), "text has no sentences.");
}

TEST(Pruning, ShrinksTheModelKeepsItNormalisedAndDropsTheLeastUsefulFirst) {
  NgramCounts counts = CountsOf(SkewedSentences(1, 600), 3);
  const NgramModel full = EstimateKneserNey(&counts);
  const NgramModel half = PruneByEntropy(full, counts, 2e-4),
                   bare = PruneByEntropy(full, counts, 1);
  ExpectNormalised(half);
  ExpectNormalised(bare);
  EXPECT_EQ(Size(bare.Ngrams()), 1 + full.Words().size());
  EXPECT_LT(half.Ngrams().size(), full.Ngrams().size() / 2);
  EXPECT_GT(HeldOutLogProb(half) - HeldOutLogProb(bare),
            0.8 * (HeldOutLogProb(full) - HeldOutLogProb(bare)));
  EXPECT_NEAR(HeldOutLogProb(PruneByEntropy(full, counts, 1e-30)), HeldOutLogProb(full), 1e-2);
}

}  // namespace
}  // namespace jebena
