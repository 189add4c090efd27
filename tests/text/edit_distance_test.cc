#include "text/edit_distance.h"

#include <gtest/gtest.h>

#include <array>

#include "base/random.h"
#include "base/strings.h"
#include "text/bootstrap.h"

namespace jebena {
namespace {

using Words = std::vector<std::string>;

Words RandomWords(RandomKey key) {
  Words words(key.Below(6, 0));
  for (Index i = 0; i < Size(words); ++i) words[i] = NumberToText(key.Below(3, i + 1));
  return words;
}

Index RecursiveDistance(const Words &a, Index i, const Words &b, Index j) {
  if (i == 0 || j == 0) return i + j;
  return std::min({RecursiveDistance(a, i - 1, b, j) + 1, RecursiveDistance(a, i, b, j - 1) + 1,
                   RecursiveDistance(a, i - 1, b, j - 1) + (a[i - 1] == b[j - 1] ? 0 : 1)});
}

TEST(EditDistance, MatchesTheDefinition) {
  for (Index trial = 0; trial < 300; ++trial) {
    const RandomKey key(trial);
    const Words a = RandomWords(key.With("a")), b = RandomWords(key.With("b"));
    const ErrorCounts counts = CountErrors(a, b);
    EXPECT_EQ(counts.Errors(), RecursiveDistance(a, Size(a), b, Size(b)));
    EXPECT_GE(std::min({counts.insertions, counts.deletions, counts.substitutions}), 0);
  }
}

TEST(EditDistance, TiesGoToInsertionsAndDeletions) {
  const ErrorCounts counts = CountErrors({"a", "b"}, {"b", "c"});
  EXPECT_EQ(counts.insertions, 1);
  EXPECT_EQ(counts.deletions, 1);
}

TEST(EditDistance, RatesStayFiniteWithNoReferenceWords) {
  EXPECT_EQ(CountErrors({}, {}).WordErrorRate(), 0);
  EXPECT_EQ(CountErrors({}, {"a"}).WordErrorRate(), 100);
}

TEST(EditDistance, AlignmentsSpellBothTextsWithTheCountedErrors) {
  for (Index trial = 0; trial < 300; ++trial) {
    const RandomKey key(trial);
    const Words a = RandomWords(key.With("a")), b = RandomWords(key.With("b"));
    const ErrorCounts counts = CountErrors(a, b);
    for (const Ties ties : {Ties::kAsComputeWer, Ties::kAsAlignText}) {
      Words reference, hypothesis;
      Index errors = 0, insertions = 0;
      for (const WordPair &pair : AlignWords(a, b, ties)) {
        if (!pair.reference.empty()) reference.push_back(pair.reference);
        if (!pair.hypothesis.empty()) hypothesis.push_back(pair.hypothesis);
        errors += pair.reference != pair.hypothesis ? 1 : 0;
        insertions += pair.reference.empty() ? 1 : 0;
      }
      EXPECT_EQ(reference, a);
      EXPECT_EQ(hypothesis, b);
      EXPECT_EQ(errors, counts.Errors());
      EXPECT_TRUE(ties == Ties::kAsAlignText || insertions == counts.insertions);
    }
  }
}

// The naive version: the whole table, and the walk back through it.
std::vector<EditStep> NaiveSteps(const std::vector<int> &reference,
                                 const std::vector<int> &hypothesis, Ties ties) {
  const int width = static_cast<int>(reference.size()) + 1;
  const int height = static_cast<int>(hypothesis.size()) + 1;
  std::vector<std::int16_t> table(static_cast<std::size_t>(width) * height);
  std::int16_t *d = table.data();
  const int *said = reference.data(), *heard = hypothesis.data();
  for (int h = 0; h < height; ++h) {
    for (int r = 0; r < width; ++r) {
      std::int16_t *cell = d + h * width + r;
      int least = h + r;
      if (h > 0 && r > 0) {
        least = cell[-width - 1] + (said[r - 1] == heard[h - 1] ? 0 : 1);
        if (cell[-1] < least) least = cell[-1] + 1;
        if (cell[-width] < least) least = cell[-width] + 1;
      }
      *cell = static_cast<std::int16_t>(least);
    }
  }
  std::vector<EditStep> steps;
  for (int h = height - 1, r = width - 1; h > 0 || r > 0;) {
    const std::int16_t *cell = d + h * width + r;
    const std::array<bool, 3> fits = {
        h > 0 && *cell == cell[-width] + 1, r > 0 && *cell == cell[-1] + 1,
        h > 0 && r > 0 && *cell == cell[-width - 1] + (said[r - 1] == heard[h - 1] ? 0 : 1)};
    int step = ties == Ties::kAsComputeWer ? 0 : 2;
    while (!fits.at(step)) step += ties == Ties::kAsComputeWer ? 1 : -1;
    steps.push_back(static_cast<EditStep>(step));
    if (steps.back() != EditStep::kDeletion) --h;
    if (steps.back() != EditStep::kInsertion) --r;
  }
  return {steps.rbegin(), steps.rend()};
}

// The lengths lie around those of a machine word, a band and a tile.
TEST(EditDistance, TakesTheNaiveVersionsVerySteps) {
  const std::vector<std::pair<int, int>> sizes = {
      {0, 5}, {5, 0}, {63, 65}, {64, 64}, {257, 256}, {300, 8193}, {8192, 700}, {4400, 4200}};
  for (const auto &[reference_size, hypothesis_size] : sizes) {
    for (const int num_kinds : {2, 40}) {
      const RandomKey key = RandomKey(reference_size).With(num_kinds);
      std::vector<int> a(reference_size), b(hypothesis_size);
      for (Index i = 0; i < Size(a); ++i) a[i] = key.With("a").Below(num_kinds, i);
      for (Index i = 0; i < Size(b); ++i) {
        const bool is_right = i + 9 < Size(a) && key.With("right").Below(2, i) == 0;
        b[i] = is_right ? a[i + 9] : key.With("b").Below(num_kinds, i);
      }
      for (const Ties ties : {Ties::kAsComputeWer, Ties::kAsAlignText})
        EXPECT_TRUE(FindEditSteps(a, b, num_kinds, ties) == NaiveSteps(a, b, ties))
            << reference_size << " by " << hypothesis_size << " of " << num_kinds;
    }
  }
}

// 400 sentences of one word, a fifth of them wrong: the rate's deviation is sqrt(0.16 / 400) = 2%.
TEST(Bootstrap, AgreesWithTheBinomialDistribution) {
  std::vector<ErrorCounts> first(400), second(400);
  for (Index i = 0; i < 400; ++i) {
    first[i] = CountErrors({"a"}, {i < 80 ? "b" : "a"});
    second[i] = CountErrors({"a"}, {i < 79 ? "b" : "a"});
  }
  const BootstrapResult alone = BootstrapErrorRate(first);
  EXPECT_NEAR(alone.low, 20 - 1.96 * 2, 0.3);
  EXPECT_NEAR(alone.high, 20 + 1.96 * 2, 0.3);
  // The second wins whenever the one sentence that differs is drawn.
  const BootstrapResult paired = BootstrapDifference(first, second);
  EXPECT_NEAR(paired.share_negative, 1 - std::exp(-1), 0.02);
  EXPECT_EQ(paired.high, 0);
}

}  // namespace
}  // namespace jebena
