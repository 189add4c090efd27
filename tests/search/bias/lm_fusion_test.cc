#include "search/bias/lm_fusion.h"

#include <gtest/gtest.h>

#include "base/strings.h"
#include "lm/kneser_ney.h"
#include "search/beam/ctc_search.h"
#include "search/bias/token_scorer.h"
#include "support/graphs.h"

namespace jebena {
namespace {

class Fusion : public testing::Test {
 protected:
  std::vector<std::string> Units(const std::string &text, bool as_pieces) const {
    if (!as_pieces) return SplitWords(text);
    std::vector<std::string> pieces;
    for (const Index token : tokenizer_.Encode(text)) pieces.push_back(tokenizer_.Piece(token));
    return pieces;
  }
  NgramModel Train(bool as_pieces) const {
    NgramCounts counts("lm", 3);
    for (const char *text : {"THE HEN", "THEN THE HEN SAT", "THE HEN SAT", "HE SAT"})
      counts.AddSentence(Units(text, as_pieces));
    return EstimateKneserNey(&counts);
  }
  double FinalScore(const TokenScorer &fusion, const std::string &text) const {
    TokenScorer::State state = fusion.Start();
    for (const Index token : tokenizer_.Encode(text)) state = fusion.Extend(state, token);
    return fusion.FinalScore(state);
  }

  const Tokenizer tokenizer_ = PieceTokenizer();
};

TEST_F(Fusion, ASentenceEndsOnItsWeightedProbabilityAndABonusForEachWord) {
  for (const bool as_pieces : {false, true}) {
    const NgramModel model = Train(as_pieces);
    const TokenScorer fusion(tokenizer_, LmFusion(model, tokenizer_, 0.5), 2);
    for (const char *text : {"", "THE", "THEN THE HEN SAT", "SAT HE THEN"})
      EXPECT_NEAR(FinalScore(fusion, text),
                  0.5 * NgramModel::kLn10 * model.SentenceLogProb(Units(text, as_pieces)) +
                      2 * Size(SplitWords(text)),
                  1e-5)
          << text;
  }
}

TEST_F(Fusion, AWordThatTheModelLacksIsUnkSpelledWithTokensOfEqualProbability) {
  const NgramModel model = Train(false);
  const double spelling = Size(tokenizer_.Encode("HEAT")) * std::log(tokenizer_.VocabSize());
  EXPECT_NEAR(
      FinalScore(TokenScorer(tokenizer_, LmFusion(model, tokenizer_, 1), 0), "THE HEAT SAT"),
      NgramModel::kLn10 * model.SentenceLogProb({"THE", "<unk>", "SAT"}) - spelling, 1e-5);
}

TEST_F(Fusion, DecidesWhatTheAudioLeavesOpenButAllowsAnyWord) {
  const std::vector<Index> known = tokenizer_.Encode("THE HEN"),
                           other = tokenizer_.Encode("THE HEM");
  ASSERT_EQ(known.size(), other.size());
  const TokenScorer fusion(tokenizer_, LmFusion(Train(false), tokenizer_, 1), 0);
  const auto search = [&](float lead_of_other, const TokenScorer *lm) {
    Matrix logits(Size(known), tokenizer_.VocabSize());
    for (Index t = 0; t < Size(known); ++t) {
      logits(t, known[t]) = 50;
      logits(t, other[t]) = 50 + lead_of_other;
    }
    return tokenizer_.Decode(SearchCtcPrefixes(logits, 4, lm).tokens);
  };
  EXPECT_EQ(search(1, nullptr), "THE HEM");
  EXPECT_EQ(search(1, &fusion), "THE HEN");
  EXPECT_EQ(search(40, &fusion), "THE HEM");
}

}  // namespace
}  // namespace jebena
