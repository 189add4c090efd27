#include "base/random.h"

#include <gtest/gtest.h>

#include <set>

namespace jebena {
namespace {

TEST(RandomKey, MatchesPublishedSplitMixAndFnvValues) {
  EXPECT_EQ(RandomKey(0).Bits(0), 0xe220a8397b1dcdaf);
  EXPECT_EQ(RandomKey::Hash("a"), 0xaf63dc4c8601ec8c);
}

TEST(RandomKey, DifferentPathsGiveDifferentDraws) {
  std::set<std::uint64_t> draws;
  for (Index i = 0; i < 10000; ++i)
    draws.insert(RandomKey(i % 10).With(i / 10 % 10).With(i / 100 % 10).Bits(i / 1000));
  EXPECT_EQ(Size(draws), 10000);
}

TEST(RandomKey, DrawsHaveTheRightMoments) {
  constexpr Index kCount = 100000;
  const RandomKey key = RandomKey(1).With("moments");
  double uniform = 0, below = 0, normal = 0, square = 0;
  for (Index i = 0; i < kCount; ++i) {
    uniform += key.Uniform(i);
    below += key.Below(3, i);
    normal += key.Normal(i);
    square += key.Normal(i) * key.Normal(i);
  }
  // About four standard errors each.
  EXPECT_NEAR(uniform / kCount, 0.5, 0.004);
  EXPECT_NEAR(below / kCount, 1, 0.011);
  EXPECT_NEAR(normal / kCount, 0, 0.013);
  EXPECT_NEAR(square / kCount, 1, 0.018);
}

TEST(RandomKey, QuickDrawsAreUniformAndIndependentOfTheirNeighbours) {
  constexpr Index kKeys = 400, kDraws = 250;
  double mean = 0, along = 0, across = 0;
  for (Index k = 0; k < kKeys; ++k) {
    const RandomKey key = RandomKey(1).With(k), next = RandomKey(1).With(k + 1);
    for (std::uint32_t i = 0; i < kDraws; ++i) {
      const double draw = key.QuickUniform(i) - 0.5;
      mean += draw;
      along += draw * (key.QuickUniform(i + 1) - 0.5);
      across += draw * (next.QuickUniform(i) - 0.5);
    }
  }
  // About four standard errors each.
  EXPECT_NEAR(mean / (kKeys * kDraws), 0, 0.004);
  EXPECT_NEAR(along / (kKeys * kDraws), 0, 0.0011);
  EXPECT_NEAR(across / (kKeys * kDraws), 0, 0.0011);
}

}  // namespace
}  // namespace jebena
