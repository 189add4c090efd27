#include "base/duration_text.h"

#include <gtest/gtest.h>

namespace jebena {
namespace {

TEST(DurationText, UsesTheTwoLargestUnitsAndCarriesWhenItRounds) {
  EXPECT_EQ(DurationText(0), "0 s");
  EXPECT_EQ(DurationText(0.25), "0.25 s");
  EXPECT_EQ(DurationText(12.46), "12.5 s");
  EXPECT_EQ(DurationText(59.99), "1 min");
  EXPECT_EQ(DurationText(218.44), "3 min 38 s");
  EXPECT_EQ(DurationText(3599.7), "1 h");
  EXPECT_EQ(DurationText(960 * 3600 + 250), "960 h 4 min");
}

}  // namespace
}  // namespace jebena
