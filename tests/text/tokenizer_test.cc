#include "text/tokenizer.h"

#include <gmock/gmock.h>

#include "base/files.h"
#include "base/random.h"
#include "support/paths.h"
#include "support/run_tool.h"
#include "support/scratch.h"
#include "text/tokenizer_training.h"

namespace jebena {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class EachTokenizer : public testing::TestWithParam<TokenizerType> {
 protected:
  // NFKC would change the ligature and the wide letter.
  const std::vector<std::string> transcripts_ = {"ONE TWO THREE", "", "TWO ﬁne Ａ 你好 café",
                                                 "THREE THREE IT'S 42"};
};

INSTANTIATE_TEST_SUITE_P(Types, EachTokenizer,
                         testing::Values(TokenizerType::kBpe, TokenizerType::kUnigram,
                                         TokenizerType::kChar, TokenizerType::kWord));

TEST_P(EachTokenizer, GivesBackItsTrainingTextAndRepeatsExactly) {
  const Tokenizer tokenizer = TrainTokenizer(transcripts_, {GetParam(), 500});
  EXPECT_LT(tokenizer.VocabSize(), 500);
  for (const std::string &text : transcripts_)
    EXPECT_EQ(tokenizer.Decode(tokenizer.Encode(text)), text);
  EXPECT_EQ(tokenizer.Serialized(), TrainTokenizer(transcripts_, {GetParam(), 500}).Serialized());
}

TEST_P(EachTokenizer, ReservedAndUnknownWordsStayWords) {
  std::vector<std::string> transcripts = transcripts_;
  transcripts.emplace_back("<unk> <blk> ONE<sos/eos>");
  const Tokenizer tokenizer = TrainTokenizer(transcripts, {GetParam(), 40});
  EXPECT_EQ(tokenizer.Decode(tokenizer.Encode("ONE <blk> ß ß <unk> TWO")),
            "ONE <unk> <unk> <unk> <unk> TWO");
}

TEST_P(EachTokenizer, TheSmallestVocabularyWorksAndASmallerOneIsRefused) {
  const Index least = GetParam() == TokenizerType::kWord ? 5 : 7;
  EXPECT_EQ(TrainTokenizer({"AB BC"}, {GetParam(), least}).VocabSize(), least);
  EXPECT_THAT(ErrorFrom([&] {
                TrainTokenizer({"AB BC"}, {GetParam(), least - 1});
              }),
              HasSubstr("at least " + std::to_string(least)));
  EXPECT_THAT(ErrorFrom([&] {
                TrainTokenizer({"", " "}, {GetParam(), 9});
              }),
              HasSubstr("no words"));
}

// Sentences of 600 different Chinese characters, the first of which are the commonest.
std::vector<std::string> ChineseLines() {
  std::vector<std::string> lines(60);
  for (int i = 0; i < 3000; ++i) {
    const int code = 0x4e00 + (i < 600 ? i : static_cast<int>(RandomKey(1).Below(30, i)));
    for (const int byte : {0xe0 | code >> 12, 0x80 | (code >> 6 & 63), 0x80 | (code & 63)})
      lines[i % 60] += static_cast<char>(byte);
  }
  return lines;
}

constexpr std::array kSubwordTypes = {TokenizerType::kBpe, TokenizerType::kUnigram,
                                      TokenizerType::kChar};

TEST(Tokenizer, EveryTrainingCharacterRoundTrips) {
  std::vector<std::string> lines = ChineseLines();
  lines.insert(lines.end(),
               {"Die Straße führt über Öl, „Äpfel“ – GROẞ!", "他说：“你好，世界。”",
                "e\u0301 \U0001f469\u200d\U0001f4bb \ufffd \u2047 a\u2585b \u2585 \x7f\x01",
                "<0x41> <s> x<unk>y #0 \u00ad"});
  for (const TokenizerType type : kSubwordTypes) {
    for (const bool byte_fallback : {false, true}) {
      const Tokenizer tokenizer = TrainTokenizer(lines, {type, 1000, byte_fallback});
      for (const std::string &line : lines) {
        EXPECT_EQ(tokenizer.Decode(tokenizer.Encode(line)), line);
        EXPECT_THAT(tokenizer.Encode(line), testing::Each(testing::Gt(tokenizer.UnknownId())));
      }
    }
  }
  EXPECT_THAT(ErrorFrom([] { TrainTokenizer({"\u2581A B"}, {}); }), HasSubstr("U+2581"));
}

TEST(Tokenizer, BytesSpellWhatASmallVocabularyLacks) {
  const std::vector<std::string> lines = ChineseLines();
  EXPECT_THAT(ErrorFrom([&] { TrainTokenizer(lines, {}); }),
              testing::ContainsRegex("at least 604.*--byte-fallback, which needs 261"));
  for (const TokenizerType type : kSubwordTypes) {
    EXPECT_THAT(ErrorFrom([&] {
                  TrainTokenizer(lines, {type, 260, true});
                }),
                HasSubstr("at least 261"));
    EXPECT_EQ(TrainTokenizer(lines, {type, 261, true}).VocabSize(), 261);
    const Tokenizer tokenizer = TrainTokenizer(lines, {type, 300, true});
    EXPECT_EQ(tokenizer.VocabSize(), 300);
    EXPECT_EQ(tokenizer.Encode("\u4e00").size(), 2U);  // The word mark and one piece.
    for (const std::string &line : {lines[0], lines[59], std::string("größer 🙂")})
      EXPECT_EQ(tokenizer.Decode(tokenizer.Encode(line)), line);
    EXPECT_EQ(tokenizer.Decode({tokenizer.PieceId("<0xE4>"), tokenizer.PieceId("<0x41>")}),
              "\ufffdA");
  }
}

TEST(Tokenizer, AWordModelGivesOneTokenPerWord) {
  const Tokenizer tokenizer =
      TrainTokenizer({"A A A B B ANTIDISESTABLISHMENTARIANISM"}, {TokenizerType::kWord, 6});
  EXPECT_THAT(tokenizer.Encode("B X Y A ANTIDISESTABLISHMENTARIANISM"), ElementsAre(4, 2, 2, 3, 5));
}

TEST(Tokenizer, LearnsFromAVeryLongLineWithNoSpaces) {
  std::string line;
  for (Index i = 0; i < 70000; ++i) line += static_cast<char>('a' + RandomKey(1).Below(26, i));
  const Tokenizer tokenizer = TrainTokenizer({line + "é"}, {TokenizerType::kBpe, 35});
  EXPECT_EQ(tokenizer.Decode(tokenizer.Encode("café")), "café");
}

TEST(Tokenizer, LoadsIcefallsLayout) {
  const Tokenizer tokenizer = Tokenizer::FromLangDir(DataPath("tokenizer"));
  EXPECT_THAT(tokenizer.Encode("THE FOUND"), ElementsAre(3, 4));
  EXPECT_EQ(tokenizer.Decode({0, 3, 1, 4}), "THE FOUND");
  EXPECT_THAT(tokenizer.Encode("THE<blk><sos/eos>"), testing::Each(testing::Ge(2)));
  const Scratch scratch;
  tokenizer.WriteLangDir(scratch.Path("lang"));
  EXPECT_EQ(scratch.Read("lang/tokens.txt") + "#0 48\n#1 49\n",
            ReadFile(DataPath("tokenizer/tokens.txt")));
}

TEST(Tokenizer, AListOfTokensIsWrittenAloneAndNeverBesideAnotherModel) {
  const Tokenizer list = Tokenizer::FromFile(DataPath("tokenizer/tokens.txt"));
  const Scratch scratch;
  list.WriteLangDir(scratch.Path("lang"));
  EXPECT_EQ(Tokenizer::FromFile(scratch.Path("lang/tokens.txt")).Serialized(), list.Serialized());
  EXPECT_FALSE(FileExists(scratch.Path("lang/bpe.model")));

  scratch.Write("other/bpe.model", "");
  EXPECT_THAT(ErrorFrom([&] { list.WriteLangDir(scratch.Path("other")); }),
              HasSubstr("would not match"));
  EXPECT_FALSE(FileExists(scratch.Path("other/tokens.txt")));
}

TEST(Tokenizer, RefusesADamagedModel) {
  const std::string model = ReadFile(DataPath("tokenizer/bpe.model"));
  for (const std::string &bytes :
       {std::string(), std::string("text"), model.substr(0, model.size() - 5)})
    EXPECT_THAT(ErrorFrom([&] { Tokenizer::FromSerialized(bytes, "x"); }),
                HasSubstr("x is damaged"));
}

}  // namespace
}  // namespace jebena
