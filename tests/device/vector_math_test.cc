#include "device/vector_math.h"

#include <gtest/gtest.h>

namespace jebena {
namespace {

TEST(VectorMath, KeepsItsStatedAccuracy) {
  for (int i = -86000; i <= 88000; ++i) {
    const float x = 1e-3f * static_cast<float>(i);
    const double exact = x;
    ASSERT_NEAR(Exp(x) / std::exp(exact), 1, 3e-7) << x;
    ASSERT_NEAR(Tanh(x), std::tanh(exact), 3e-7) << x;
    ASSERT_NEAR(Decay(x), std::exp(-std::abs(exact)), 2e-7) << x;
    const float fraction = std::abs(x) / 88;
    ASSERT_NEAR(Log1pOfFraction(fraction), std::log1p(double{fraction}), 2e-7) << x;
  }
}

TEST(VectorMath, HandlesTheExtremes) {
  EXPECT_EQ(Exp(0), 1);
  EXPECT_EQ(Exp(-INFINITY), 0);
  EXPECT_EQ(Exp(-1e30f), 0);
  EXPECT_EQ(Exp(1e30f), INFINITY);
  EXPECT_EQ(Tanh(1e30f), 1);
  EXPECT_EQ(Decay(1e30f), 0);
  for (const float result : {Exp(NAN), Tanh(NAN), Exp(-NAN)}) EXPECT_TRUE(std::isnan(result));
}

TEST(Bfloat16, RoundsToNearestEven) {
  const auto rounded = [](float value) -> float {
    Bfloat16 stored{};
    return stored = value;
  };
  EXPECT_EQ(rounded(1 + 0x1p-8f), 1);
  EXPECT_EQ(rounded(1 + 0x3p-8f), 1 + 0x1p-6f);
  EXPECT_EQ(rounded(-1 - 0x1.1p-8f), -1 - 0x1p-7f);
  EXPECT_TRUE(std::isnan(rounded(BitCast<float>(0x7fffffffU))));
}

}  // namespace
}  // namespace jebena
