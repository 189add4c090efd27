// Language models over the words of a script without spaces.

#include <gmock/gmock.h>

#include "base/strings.h"
#include "lm/kneser_ney.h"
#include "search/bias/token_scorer.h"
#include "search/graph/graph_search.h"
#include "search/graph/rescoring.h"
#include "support/graphs.h"
#include "support/run_tool.h"
#include "support/scratch.h"

namespace jebena {
namespace {

class Unspaced : public testing::Test {
 protected:
  static Tokenizer Pieces() {
    std::string text;
    Index id = 0;
    for (const std::string &piece :
         SplitWords("<blk> <sos/eos> <unk> ▁ 我 们 用 打 电 话 化 们用 ▁我 用打电 ▁打电话 o k ▁ok "
                    "<0xE5> <0x90> <0x97>"))  // The bytes of 吗.
      text += piece + " " + NumberToText(id++) + "\n";
    return Tokenizer::FromSerialized(text, "tokens");
  }
  static NgramModel Train(const std::vector<std::string> &sentences) {
    NgramCounts counts("lm", 3);
    for (const std::string &text : sentences) counts.AddSentence(SplitWords(text));
    return EstimateKneserNey(&counts);
  }
  std::vector<Index> Tokens(const std::string &pieces) const {
    std::vector<Index> tokens;
    for (const std::string &piece : SplitWords(pieces)) tokens.push_back(tokenizer_.PieceId(piece));
    return tokens;
  }
  Matrix SureOf(const std::string &pieces) const {
    const std::vector<Index> tokens = Tokens(pieces);
    Matrix logits(Size(tokens), tokenizer_.VocabSize());
    for (Index t = 0; t < Size(tokens); ++t) logits(t, tokens[t]) = 50;
    return logits;
  }
  double Fused(const std::string &pieces) const {
    const LmFusion fusion(model_, tokenizer_, 1);
    LmFusion::State state = fusion.Start();
    for (const Index token : Tokens(pieces)) state = fusion.Extend(state, token);
    return fusion.FinalScore(state);
  }
  double LogProb(const std::string &words) const {
    return NgramModel::kLn10 * model_.SentenceLogProb(SplitWords(words));
  }
  Transcript Searched(Matrix logits) const {
    CtcScores acoustics(std::move(logits));
    return SearchGraph(graph_, {}, &acoustics).at(0);
  }

  const Tokenizer tokenizer_ = Pieces();
  const NgramModel model_ =
      Train({"我们 用 ok 打 电话", "我们 用 打 电话 吗", "我 打 电话", "ok ok", "电 用", "们"});
  const DecodingGraph graph_ = DecodingGraph::ForDecoding(Grammar::FromNgrams(model_), tokenizer_);
  // The pieces, the language model's words, and the text.
  const std::vector<std::array<std::string, 3>> cases_ = {
      {"▁ 我 们 用 打 电 话", "我们 用 打 电话", "我们用打电话"},
      {"我 们 用 o k 打 电 话", "我们 用 ok 打 电话", "我们用ok打电话"},
      {"▁我 们用 ▁ok ▁打电话", "我们 用 ok 打 电话", "我们用 ok 打电话"},
      {"▁我 们 用打电 话 <0xE5> <0x90> <0x97>", "我们 用 打 电话 吗", "我们用打电话吗"},
      {"▁我 们 ▁ 用 ▁ 打 ▁ 电 话", "我们 用 打 电话", "我们 用 打 电话"},
      {"▁我 ▁ 打 电 ▁ 话", "我 打 电话", "我 打电话"},
      {"▁ok ▁ o k", "ok ok", "ok ok"}};
};

TEST_F(Unspaced, FusionScoresTheLikeliestWordsWhateverThePieces) {
  for (const auto &[pieces, words, text] : cases_)
    EXPECT_NEAR(Fused(pieces), LogProb(words), 1e-4) << pieces;
  const double character = std::log(tokenizer_.VocabSize());
  EXPECT_NEAR(Fused("我 化 化 打"), LogProb("我 <unk> <unk> 打") - 2 * character, 1e-4);
  EXPECT_NEAR(Fused("我 o k o k"), LogProb("我 <unk>") - 4 * character, 1e-4);
}

TEST_F(Unspaced, AGraphTakesAnyPiecesAndKeepsTheModelsSpaces) {
  for (const auto &[pieces, words, text] : cases_) {
    Transcript found = Searched(SureOf(pieces));
    EXPECT_EQ(found.hypothesis.tokens, Tokens(pieces));
    EXPECT_EQ(found.Text(), words);
    EXPECT_NEAR(found.lm_cost, -LogProb(words), 1e-4) << pieces;
    found.JoinUnspacedWords(tokenizer_);
    EXPECT_EQ(found.Text(), text);
  }
}

TEST_F(Unspaced, AGraphCorrectsACharacterThatSoundsAlike) {
  Matrix logits = SureOf("▁我 打 电 化");
  logits(3, tokenizer_.PieceId("话")) = 49;
  EXPECT_EQ(Searched(logits).Text(), "我 打 电话");
}

TEST_F(Unspaced, AGraphFileRemembersThatItReadsCharacters) {
  const Scratch scratch;
  graph_.Write(scratch.Path("graph"), tokenizer_);
  CtcScores acoustics(SureOf("▁我 们用 ▁打电话"));
  EXPECT_EQ(SearchGraph(DecodingGraph::Read(scratch.Path("graph"), tokenizer_), {}, &acoustics)
                .at(0)
                .Text(),
            "我们 用 打 电话");
}

TEST_F(Unspaced, RescoringDividesTheTextIntoItsOwnWords) {
  const NgramModel other = Train({"我 们用 打电话", "打电话"});
  std::vector transcripts{Searched(SureOf("▁我 们用 ▁打电话"))};
  Rescorer(other, graph_, tokenizer_, {}).Rescore(&transcripts, {});
  EXPECT_NEAR(transcripts[0].lm_cost,
              -NgramModel::kLn10 * other.SentenceLogProb({"我", "们用", "打电话"}), 1e-4);
}

TEST_F(Unspaced, TheWordBonusCountsWhereThereAreNoMarks) {
  const TokenScorer scorer(tokenizer_, std::nullopt, 1);
  TokenScorer::State state = scorer.Start();
  for (const Index token : Tokens("▁我 打 电 话 ▁ok k")) state = scorer.Extend(state, token);
  EXPECT_EQ(scorer.FinalScore(state), 5);
}

TEST_F(Unspaced, AModelOfAnotherLanguageIsRefusedAndAStrayWordChangesNothing) {
  EXPECT_THAT(ErrorFrom([&] { LmFusion(Train({"ฉัน กิน ข้าว"}), tokenizer_, 1); }),
              testing::HasSubstr("Only 0 of the 3 words"));
  std::vector<std::string> words(30, "ok");
  words[0] = "我";
  EXPECT_FALSE(AreMatchedByCharacter(words, tokenizer_));
  EXPECT_FALSE(AreMatchedByCharacter({"我"}, PieceTokenizer()));
}

}  // namespace
}  // namespace jebena
