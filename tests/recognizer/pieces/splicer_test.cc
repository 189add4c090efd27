#include "recognizer/pieces/splicer.h"

#include <gtest/gtest.h>

#include "base/random.h"

namespace jebena {
namespace {

Word WordAt(const std::string &text, double start) { return {text, start, start + 0.3}; }

std::vector<Word> Splice(const std::vector<Passage> &pieces) {
  Splicer splicer;
  std::vector<Word> words;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    const double shared = i + 1 < pieces.size() ? pieces[i].end - pieces[i + 1].start : 0;
    for (const Word &word : splicer.Add(pieces[i], std::max(shared, 0.0)).words)
      words.push_back(word);
  }
  return words;
}

std::string TextOf(const std::vector<Word> &words) { return Passage{0, 0, words}.Text(); }

// Each piece marks words a little off, and mishears those at its edges. With one word in the
// vocabulary, only times can tell which is which.
TEST(Splicer, LosesAndDoublesNoWord) {
  for (int seed = 0; seed < 200; ++seed) {
    const RandomKey key(seed);
    std::vector<Word> spoken;
    for (double time = 0.5; time < 41;) {
      const Index i = Size(spoken);
      spoken.push_back(WordAt(std::to_string(key.Bits(i) % (1 + seed % 4)), time));
      time += 0.3 + 2 * std::pow(key.With(1).Uniform(i), 8);
    }
    std::vector<Passage> pieces;
    for (int p = 0; p < 10; ++p) {
      Passage &piece = pieces.emplace_back(Passage{p * 4.0, p * 4.0 + 6, {}});
      for (Index i = 0; i < Size(spoken); ++i) {
        const double start = spoken[i].start + 0.12 * (key.With(2 + p).Uniform(i) - 0.5);
        const bool is_cut = start < piece.start + 0.3 || start > piece.end - 0.4;
        if (start >= piece.start && start < piece.end)
          piece.words.push_back(WordAt(is_cut ? "?" : spoken[i].text, start));
      }
    }
    const std::vector<Word> words = Splice(pieces);
    EXPECT_EQ(TextOf(words), TextOf(spoken)) << seed;
  }
}

TEST(Splicer, WhereThePiecesDisagreeEachSuppliesItsHalf) {
  EXPECT_EQ(TextOf(Splice({{0, 6, {WordAt("a", 1), WordAt("b", 4.4), WordAt("x", 5.5)}},
                           {4, 10, {WordAt("y", 4.4), WordAt("c", 5.5), WordAt("d", 8)}}})),
            "a b c d");
  EXPECT_EQ(TextOf(Splice({{0, 6, {WordAt("one", 4.98)}}, {4, 10, {WordAt("won", 5.02)}}})).size(),
            3U);
}

TEST(Splicer, ChineseGetsNoSpaceAtACut) {
  EXPECT_EQ(TextOf(Splice(
                {{0, 1, {WordAt("你", 0)}}, {2, 3, {WordAt("好", 2)}}, {4, 5, {WordAt("hi", 4)}}})),
            "你好 hi");
}

}  // namespace
}  // namespace jebena
