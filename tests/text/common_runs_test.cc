#include "text/common_runs.h"

#include <gmock/gmock.h>

#include "base/random.h"

namespace jebena {
namespace {

// Numbers whose frequencies fall off as those of words do.
std::vector<std::int32_t> RandomWords(Index count, Index num_kinds, int seed) {
  std::vector<std::int32_t> words;
  for (Index i = 0; i < count; ++i)
    words.push_back(static_cast<std::int32_t>(std::pow(num_kinds + 1, RandomKey(seed).Uniform(i))));
  return words;
}

// For each item of b, its match in a, or -1.
std::vector<Index> MatchesIn(const std::vector<std::int32_t> &a, const std::vector<std::int32_t> &b,
                             const std::vector<Index> &b_breaks = {}) {
  MatchedSequence second{b, std::vector<bool>(b.size())};
  for (const Index at : b_breaks) second.follows_break[at] = true;
  std::vector<Index> matches(b.size(), -1);
  CommonRun end{0, 0, 0};
  for (const CommonRun &run : FindCommonRuns({a, std::vector<bool>(a.size())}, second)) {
    EXPECT_TRUE(run.a >= end.a && run.b >= end.b);
    end = {run.a + run.length, run.b + run.length, 0};
    for (Index i = 0; i < run.length; ++i) {
      EXPECT_EQ(a.at(run.a + i), b.at(run.b + i));
      matches[run.b + i] = run.a + i;
    }
  }
  return matches;
}

TEST(CommonRuns, FindAChapterInItsBookDespiteErrors) {
  for (const Index num_kinds : {10, 5000}) {
    const std::vector<std::int32_t> book = RandomWords(100000, num_kinds, 1);
    std::vector<std::int32_t> chapter;
    std::vector<Index> places;
    for (Index i = 60000; i < 63000; ++i) {
      const float draw = RandomKey(2).Uniform(i);
      if (draw < 0.05 || i / 100 % 10 == 5) continue;
      chapter.push_back(draw < 0.2 ? 0 : book[i]);
      places.push_back(draw < 0.2 ? -1 : i);
    }
    const std::vector<Index> matches = MatchesIn(book, chapter);
    Index num_right = 0;
    for (Index i = 0; i < Size(places); ++i) num_right += matches[i] == places[i] ? 1 : 0;
    EXPECT_GT(num_right, (num_kinds == 10 ? 0.9 : 0.97) * Size(places)) << num_kinds;
  }
}

TEST(CommonRuns, FollowATextThatRepeatsItself) {
  std::vector<std::int32_t> text;
  for (Index i = 0; i < 20000; ++i) text.push_back(static_cast<std::int32_t>(1 + i % 37));
  std::vector<std::int32_t> heard = text;
  for (Index i = 10; i < Size(heard); i += 23) heard[i] = 0;
  const std::vector<Index> matches = MatchesIn(text, heard);
  for (Index i = 0; i < Size(heard); ++i) ASSERT_EQ(matches[i], heard[i] == 0 ? -1 : i);
}

TEST(CommonRuns, AreFewBetweenUnrelatedTexts) {
  for (const Index size : {0, 500, 5000}) {
    const std::vector<Index> matches =
        MatchesIn(RandomWords(size, 5000, 3), RandomWords(size, 5000, 4));
    EXPECT_GE(std::count(matches.begin(), matches.end(), -1), 0.9 * size);
  }
}

TEST(CommonRuns, APauseDecidesWhichOfTwoEqualWordsIsExtra) {
  const std::vector<std::int32_t> text{1, 2, 3, 9, 4, 5, 6}, heard{1, 2, 3, 9, 7, 8, 9, 4, 5, 6};
  EXPECT_THAT(MatchesIn(text, heard, {3, 6}),
              testing::ElementsAre(0, 1, 2, -1, -1, -1, 3, 4, 5, 6));
  EXPECT_THAT(MatchesIn(text, heard, {4, 7}),
              testing::ElementsAre(0, 1, 2, 3, -1, -1, -1, 4, 5, 6));
}

}  // namespace
}  // namespace jebena
