#include "graph/g2p/make_lexicon.h"

#include <gmock/gmock.h>

#include <map>

#include "base/random.h"
#include "base/strings.h"
#include "support/run_tool.h"

namespace jebena {
namespace {

std::string Extended(const std::string &dictionary, const std::string &text,
                     const LexiconOptions &options = {}) {
  Input entries = Input::FromBytes(dictionary, "dictionary"),
        words = Input::FromBytes(text, "text");
  return MakeLexicon(&entries, &words, options);
}

// A spelling with a digraph, a letter for two phones, a silent final e, and a c that depends on
// the next letter.
std::string MadeUpEntry(Index number) {
  const std::vector<std::pair<std::string, std::string>> onsets{
      {"b", "B"}, {"sh", "SH"}, {"s", "S"}, {"x", "K S"}, {"c", "K"}, {"t", "T"}, {"m", "M"}};
  const RandomKey key = RandomKey(3).With(number);
  std::string word, phones;
  for (Index i = 0; i < 4; ++i) {
    const auto &[letters, sound] = onsets[key.Below(Size(onsets), 2 * i)];
    const std::string vowel(1, "aiou"[key.Below(4, 2 * i + 1)]);
    word += letters + vowel;
    phones += " " + (letters + vowel == "ci" ? "S" : sound) + " " + vowel + vowel;
  }
  return key.Uniform(9) < 0.5 ? word + "te" + phones + " T" : word + phones;
}

TEST(MakeLexicon, GuessesWhatTheSpellingRulesOfTheDictionaryGive) {
  std::string dictionary, text = "<unk> [noise] bat7", expected;
  for (Index i = 0; i < 1500; ++i) dictionary += MadeUpEntry(i) + "\n";
  std::map<std::string, std::string> unseen;
  for (Index i = 1500; i < 1600; ++i) {
    const std::string word = SplitWords(MadeUpEntry(i))[0];
    if (dictionary.find(word + " ") == std::string::npos) unseen[word] = MadeUpEntry(i) + "\n";
  }
  ASSERT_GT(Size(unseen), 90);
  for (const auto &[word, line] : unseen) {
    text += " " + word;
    expected += line;
  }
  EXPECT_EQ(Extended(dictionary, text).substr(dictionary.size()), expected);
  EXPECT_EQ(Extended(dictionary, "CI-CAXO").substr(dictionary.size()),
            "CI-CAXO S ii K aa K S oo\n");
  // No word there ends in B.
  EXPECT_THAT(Extended(dictionary, "tamub tamu", {false, true}),
              testing::EndsWith("\ntamu T_B aa M uu_E\ntamub T_B aa M uu B\n"));
}

TEST(MakeLexicon, TakesOtherLetterCasesAndAdaptsTheUnits) {
  const std::string dictionary =
      ";;; Words\nread R IY1 D\nread(2) 0.25 R EH1 D # past\n<sil> SIL\n";
  EXPECT_EQ(Extended(dictionary, "READ read\nREED", {true, true}),
            "read R_B IY D_E\nread 0.25 R_B EH D_E\n<sil> SIL\n"
            "READ R_B IY D_E\nREAD 0.25 R_B EH D_E\n");
  EXPECT_EQ(Extended("a AH0\n", "", {true, true}), "a AH_S\n");
  EXPECT_EQ(Extended("a 1 A\nb 0.0 B\n", ""), "a 1.0 A\nb 0.0 B\n");
  EXPECT_EQ(Extended("ma m a1\nmu m u3\n", "", {true, false}), "ma m a1\nmu m u3\n");
  EXPECT_THAT(ErrorFrom([] { Extended("a A\nb\n", "a"); }), testing::StartsWith("dictionary:2: "));
  EXPECT_EQ(ErrorFrom([] { Extended(";;; Nothing\n", "a"); }), "dictionary lists no words.");
}

}  // namespace
}  // namespace jebena
