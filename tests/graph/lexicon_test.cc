#include "graph/lexicon.h"

#include <gmock/gmock.h>

#include <cmath>

#include "graph/training_graphs.h"
#include "support/damaged_copies.h"
#include "support/graphs.h"
#include "support/run_tool.h"
#include "support/scratch.h"

namespace jebena {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// The digits' tokens stand in for phones: three is 3, one 4, seven 5 and four 6.
Lexicon ParseLexicon(const std::string &text) {
  Input input = Input::FromBytes(text, "dict");
  return Lexicon::Read(&input, DigitTokenizer());
}

TEST(Lexicon, ReadsTheFormsOfCmuAndKaldi) {
  const Lexicon lexicon = ParseLexicon(
      ";;; A comment\r\nA  one three\r\nB\t0.25\t\u2581seven\nA(2) four # foreign\nA one three\n"
      "<SIL> three\n(C) one\n");
  ASSERT_EQ(lexicon.Find("A")->size(), 2);
  EXPECT_THAT(lexicon.Find("A")->at(0).tokens, ElementsAre(4, 3));
  EXPECT_THAT(lexicon.Find("A")->at(1).tokens, ElementsAre(6));
  EXPECT_THAT(lexicon.Find("B")->at(0).tokens, ElementsAre(5));
  EXPECT_FLOAT_EQ(lexicon.Find("B")->at(0).cost, std::log(4));
  EXPECT_NE(lexicon.Find("(C)"), nullptr);
  EXPECT_THAT(lexicon.Silence(), ElementsAre(3));
  EXPECT_THAT(ErrorFrom([&] { lexicon.FindOrUnknown("Z"); }), HasSubstr("'Z' is not in dict"));
  EXPECT_THAT(ParseLexicon("<UNK> one").FindOrUnknown("Z").at(0).tokens, ElementsAre(4));
}

TEST(Lexicon, ReadsTheMontrealForcedAlignersNoneOneOrFourNumbers) {
  const Lexicon lexicon = ParseLexicon(
      "A\tone three\nB\t0.5\tone\nC\t0.25\t0.08\t2.17\t1.13\tseven four\nD\t0.0\t0\t1\t1\tone\n");
  EXPECT_EQ(lexicon.Find("A")->at(0).cost, 0);
  EXPECT_FLOAT_EQ(lexicon.Find("B")->at(0).cost, std::log(2));
  EXPECT_FLOAT_EQ(lexicon.Find("C")->at(0).cost, std::log(4));
  EXPECT_THAT(lexicon.Find("C")->at(0).tokens, ElementsAre(5, 6));
  EXPECT_FLOAT_EQ(lexicon.Find("D")->at(0).cost, std::log(200));
  EXPECT_THAT(lexicon.Find("D")->at(0).tokens, ElementsAre(4));
  for (const char *line : {"A 0.5 0.1 one", "A 1.5 one"})
    EXPECT_THAT(ErrorFrom([&] { ParseLexicon(line); }), HasSubstr("three numbers about silence"));
}

TEST(Lexicon, SpokenNoiseIsTheUnknownTokenOfAModelThatLacksIt) {
  const Lexicon lexicon = ParseLexicon("A one\n<unk> 0.99 0.3 1.7 0.7 spn\n[laughter] SPN\n");
  for (const char *word : {"Z", "[laughter]"})
    EXPECT_THAT(lexicon.FindOrUnknown(word).at(0).tokens,
                ElementsAre(DigitTokenizer().UnknownId()));
}

TEST(Lexicon, DigitsThatAreUnitsAreNoProbabilities) {
  const Scratch scratch;
  scratch.Write("text", "u 1 2 9 a\n");
  ASSERT_EQ(
      RunCommand("bpe-train --model-type=word --vocab-size=7 text lang", scratch.Path()).status, 0);
  const Tokenizer tokenizer = Tokenizer::FromLangDir(scratch.Path("lang"));
  Input input = Input::FromBytes("A 1 2 9 2 a\nB 1 0.1 1.0 1 2 a\nC 0.5 2 9 2\n", "dict");
  const Lexicon lexicon = Lexicon::Read(&input, tokenizer);
  EXPECT_EQ(lexicon.Find("A")->at(0).tokens.size(), 5);
  EXPECT_EQ(lexicon.Find("B")->at(0).tokens.size(), 2);
  EXPECT_EQ(lexicon.Find("C")->at(0).tokens.size(), 3);
}

TEST(Lexicon, AFaultIsNamedWithItsLine) {
  const auto error = [](const std::string &text) { return ErrorFrom([&] { ParseLexicon(text); }); };
  EXPECT_THAT(error("A one\nB AH0"), HasSubstr("dict:2: 'B AH0': The unit 'AH0' is none"));
  EXPECT_THAT(error("A <blk>"), HasSubstr("dict:1:"));
  EXPECT_THAT(error("A one\n\nB"), HasSubstr("dict:3: 'B': The word has no pronunciation"));
  EXPECT_THAT(error("<sil> one\n<sil> four"), HasSubstr("dict:2:"));
  EXPECT_EQ(error(""), "dict lists no words.");
}

TEST(Lexicon, ADamagedOneIsRefusedOrSpellsInTheModelsTokens) {
  const Tokenizer tokenizer = DigitTokenizer();
  ExpectDamageIsContained("A one two\nA(2) 0.5 six\nA 0.9 0.1 1.2 0.8 two\n<sil> nine\n", 1000,
                          [&](const std::string &text) {
                            Input input = Input::FromBytes(text, "dict");
                            const Graph graph =
                                TranscriptAcceptor("A A", Lexicon::Read(&input, tokenizer));
                            for (const Graph::Arc &arc : graph.arcs)
                              ASSERT_TRUE(arc.input > 1 && arc.input <= tokenizer.VocabSize() &&
                                          std::isfinite(arc.cost));
                          });
}

TEST(Lexicon, FewSharedWordsAreAnErrorUnlessTheyAreMostOfEitherSide) {
  const auto check = [](const Lexicon &lexicon, const std::vector<std::string> &words) {
    return ErrorFrom([&] { lexicon.CheckCovers(words, "lm"); });
  };
  const Lexicon lexicon = ParseLexicon("A one\nB one\nC one\nD one");
  EXPECT_THAT(check(lexicon, {"<s>", "A", "b", "c"}),
              HasSubstr("Only 1 of the 3 words of lm are known to dict. It lacks 'b', 'c', and has "
                        "'A', 'B', 'C', 'D'."));
  EXPECT_EQ(check(lexicon, {"A"}), "(no error)");
  EXPECT_EQ(check(lexicon, {"A", "B", "C", "t", "u", "v", "w", "x"}), "(no error)");
  const std::vector<std::string> lower{"the", "then", "THE"};
  EXPECT_THAT(check(Lexicon::FromTokenizer(lower, PieceTokenizer()), lower),
              HasSubstr("Only 1 of the 3 words of lm are known to the model's tokeniser"));
}

TEST(Lexicon, NoticesTheWrongCaseDespiteTagsAndPiecesOfAnotherTokenizer) {
  const Scratch scratch;
  std::string text = "t [the] [then] [them]\n";
  for (int i = 0; i < 30; ++i) text += std::to_string(i) + " THE THEN THEM\n";
  scratch.Write("text", text);
  ASSERT_EQ(RunCommand("bpe-train --vocab-size=21 text lang", scratch.Path()).status, 0);
  const Tokenizer tokenizer = Tokenizer::FromLangDir(scratch.Path("lang"));
  const auto check = [&](const std::vector<std::string> &words) {
    return ErrorFrom([&] { Lexicon::FromTokenizer(words, tokenizer).CheckCovers(words, "lm"); });
  };
  EXPECT_EQ(check({"THE", "THEN", "THEM", "[the]"}), "(no error)");
  EXPECT_THAT(check({"the", "then", "them"}), HasSubstr("Only 0 of the 3 words"));

  testing::internal::CaptureStderr();
  EXPECT_EQ(check({"\u2581", "T", "H", "E"}), "(no error)");
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("another tokeniser?"));
}

TEST(TrainingGraphs, ATranscriptHasEachPronunciationAndSilenceOnceWithNoEpsilons) {
  const Graph graph =
      TranscriptAcceptor("A B", ParseLexicon("A one\nA four\nB seven\n<sil> three"));
  for (const Graph::Arc &arc : graph.arcs) EXPECT_NE(arc.input, kEpsilon);
  const Language language = LanguageOf(graph, 9);
  EXPECT_EQ(language.size(), 2 * 8);
  for (const auto &[labels, cost] : language) EXPECT_NEAR(cost, std::log(8), 1e-5);
  EXPECT_EQ(language.count({{4, 7, 6, 4}, {4, 7, 6, 4}}), 1);
  EXPECT_EQ(LanguageOf(TranscriptAcceptor("", ParseLexicon("A one")), 9), (Language{{{}, 0}}));
}

TEST(TrainingGraphs, ATokenModelIsTheSameFromArpaAndFromAnFstWithOrWithoutSymbols) {
  const Scratch scratch;
  scratch.Write("text", "a \u2581one \u2581four\nb \u2581four\n");
  scratch.Write("words", "<eps> 0\n<unk> 3\n\u2581one 5\n\u2581four 7\n#0 99\n");
  const CommandResult result = RunCommand(R"(set -e
    ngram-train --order=2 text arpa
    arpa2fst arpa named
    echo 99 0 > pairs
    arpa2fst --disambig-symbol=#0 --read-symbol-table=words arpa |
      fstrelabel --relabel_ipairs=pairs - numbered)",
                                          scratch.Path());
  ASSERT_EQ(result.status, 0) << result.err;
  const auto read = [&](const char *name) {
    return LanguageOf(ReadTokenAcceptor(scratch.Path(name), DigitTokenizer()), 2);
  };
  const Language expected = read("arpa");
  EXPECT_EQ(expected.size(), 1 + 3 + 9);
  for (const char *name : {"named", "numbered"}) {
    const Language found = read(name);
    ASSERT_EQ(found.size(), expected.size());
    for (const auto &[labels, cost] : expected) EXPECT_NEAR(found.at(labels), cost, 1e-5);
  }
}

}  // namespace
}  // namespace jebena
