// Graphs in each version of the format, as make-graph once wrote them.

#include <gmock/gmock.h>

#include <cmath>

#include "base/files.h"
#include "base/strings.h"
#include "search/graph/graph_search.h"
#include "support/graphs.h"
#include "support/paths.h"

namespace jebena {
namespace {

// The best path for frames that each clearly favour one of these pieces.
Transcript DecodeWithStoredGraph(const std::string &version, const Tokenizer &tokenizer,
                                 const std::string &pieces) {
  const std::vector<std::string> frames = SplitWords(pieces);
  Matrix logits(Size(frames), tokenizer.VocabSize());
  for (Index t = 0; t < Size(frames); ++t) logits(t, tokenizer.PieceId(frames[t])) = 50;
  CtcScores scores(std::move(logits));
  const DecodingGraph graph = DecodingGraph::Read(DataPath("graph/" + version), tokenizer);
  return SearchGraph(graph, {}, &scores).at(0);
}

// By the ARPA files: the first word's bigram, a back-off to the second's unigram, the third's
// unigram, and the bigram that ends the sentence.
const double kSentenceCost = (0.2 + (0.2 + 0.8) + 0.6 + 0.4) * std::log(10);

TEST(StoredGraph, Version1ReadsTokens) {
  const Transcript found = DecodeWithStoredGraph("v1", DigitTokenizer(), "▁nine ▁four ▁seven");
  EXPECT_EQ(found.Text(), "nine four seven");
  EXPECT_NEAR(found.lm_cost, kSentenceCost, 1e-4);
}

TEST(StoredGraph, Version2ReadsPiecesThatCrossItsWords) {
  const Tokenizer tokenizer =
      Tokenizer::FromSerialized(ReadFile(DataPath("graph/unspaced-tokens.txt")), "tokens");
  const Transcript found = DecodeWithStoredGraph("v2", tokenizer, "▁我 们打 电 话");
  EXPECT_EQ(found.Text(), "我们 打 电话");
  EXPECT_THAT(found.hypothesis.frames, testing::ElementsAre(0, 1, 2, 3));
  EXPECT_NEAR(found.lm_cost, kSentenceCost, 1e-4);
}

}  // namespace
}  // namespace jebena
