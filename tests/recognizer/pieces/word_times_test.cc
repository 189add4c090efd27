#include "recognizer/pieces/word_times.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "base/strings.h"
#include "support/scratch.h"

namespace jebena {
namespace {

class WordTimes : public testing::Test {
 protected:
  // Each token is given with its frame of 40 ms, in 10 s of audio.
  std::vector<Word> Words(const std::vector<std::pair<std::string, Index>> &tokens,
                          const std::vector<Span> &pauses) const {
    Hypothesis hypothesis;
    for (const auto &[piece, frame] : tokens) {
      hypothesis.tokens.push_back(tokenizer_.PieceId(piece));
      hypothesis.frames.push_back(frame);
      hypothesis.confidences.push_back(piece == "llo" ? 0.25 : 0.75);
    }
    return TimeWords(Transcript::FromTokens(hypothesis, tokenizer_), {{0, 1000}, pauses, 0, 4, 100},
                     tokenizer_);
  }

  std::string Times(const std::vector<std::pair<std::string, Index>> &tokens,
                    const std::vector<Span> &pauses = {}) const {
    std::vector<std::string> parts;
    for (const Word &word : Words(tokens, pauses))
      parts.push_back(word.text + fmt::format(" {:.2f}-{:.2f}", word.start, word.end));
    return Join(parts, ", ");
  }

  static Tokenizer MakeTokenizer() {
    std::string list;
    int id = 0;
    for (const std::string &piece :
         SplitWords("<blk> <sos/eos> <unk> ▁ ▁he llo ▁a 你 世界 。 ok <0xE5> <0xA5> <0xBD>"))
      list += piece + " " + std::to_string(id++) + "\n";
    const Scratch scratch;
    return Tokenizer::FromFile(scratch.Write("tokens.txt", list));
  }

  Tokenizer tokenizer_ = MakeTokenizer();
};

TEST_F(WordTimes, AWordLastsUntilTheNextButNotForEver) {
  EXPECT_EQ(Times({{"▁he", 25}, {"llo", 30}, {"▁a", 35}, {"▁a", 249}}),
            "hello 1.00-1.40, a 1.40-1.90, a 9.96-10.00");
  EXPECT_EQ(Words({{"▁he", 25}, {"llo", 30}}, {}).at(0).confidence, 0.25);
  EXPECT_EQ(Times({}), "");
}

TEST_F(WordTimes, NoWordSpansAPause) {
  const std::vector<Span> pauses{{0, 300}, {420, 700}};
  EXPECT_EQ(Times({{"▁he", 0}, {"llo", 80}, {"▁a", 100}}, pauses), "hello 3.00-3.70, a 4.00-4.20");
  EXPECT_EQ(Times({{"▁he", 100}, {"llo", 180}}, pauses), "hello 7.00-7.70");
  // Tokens that come late stay in order.
  EXPECT_EQ(Times({{"▁a", 107}, {"▁he", 110}}, pauses), "a 4.12-4.16, he 4.16-4.20");
}

TEST_F(WordTimes, ScriptsWithoutSpacesAreTimedByTheCharacter) {
  const std::vector<std::pair<std::string, Index>> tokens{
      {"▁", 10},    {"你", 10}, {"<0xE5>", 20}, {"<0xA5>", 21}, {"<0xBD>", 22},
      {"世界", 30}, {"ok", 40}, {"。", 41},     {"▁a", 50}};
  EXPECT_EQ(Times(tokens),
            "你 0.40-0.80, 好 0.80-1.20, 世 1.20-1.40, 界 1.40-1.60, ok。 1.60-2.00, a 2.00-2.50");
  EXPECT_EQ((Passage{0, 0, Words(tokens, {})}.Text()), "你好世界ok。 a");
}

}  // namespace
}  // namespace jebena
