#include "train/presets.h"

#include <gtest/gtest.h>

#include <utility>

namespace jebena {
namespace {

// The widest frequency mask and the mel warp, for a run on a CPU.
std::pair<int, float> WidthsFor(double hours, Index num_bins, const std::string &given = "") {
  const double seconds = hours * 3600;
  const AugmentOptions augment =
      OptionsForCorpus(seconds, GivenOptions(given), SizeForCorpus(seconds, false), num_bins)
          .augment;
  return {augment.frequency_mask_bins, augment.mel_warp};
}

TEST(Presets, MasksAndWarpsFollowTheSizeAndShrinkWithTheBins) {
  EXPECT_EQ(WidthsFor(1, 80), std::pair(15, 3.0f));
  EXPECT_EQ(WidthsFor(1, 128), std::pair(15, 3.0f));
  EXPECT_EQ(WidthsFor(1, 40), std::pair(7, 2.0f));
  EXPECT_EQ(WidthsFor(1, 23), std::pair(4, 1.0f));
  EXPECT_EQ(WidthsFor(8, 80), std::pair(12, 3.0f));
  EXPECT_EQ(WidthsFor(60, 80, "--size=small"), std::pair(26, 0.0f));
  EXPECT_EQ(WidthsFor(60, 40), std::pair(6, 2.0f));
  EXPECT_EQ(WidthsFor(60, 40, "--size=small"), std::pair(13, 0.0f));
}

TEST(Presets, GivenWidthsDoNotShrink) {
  EXPECT_EQ(WidthsFor(1, 40, "--frequency-mask-bins=20\n--mel-warp=5"), std::pair(20, 5.0f));
}

}  // namespace
}  // namespace jebena
