#include "data/augment/augment.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "data/augment/feature_masks.h"
#include "feat/moments.h"
#include "support/devices.h"
#include "support/waves.h"

namespace jebena {
namespace {

AugmentOptions NoAugmentation() {
  AugmentOptions options;
  options.spec_augment_probability = 0;
  return options;
}

Matrix WarpAndMask(Device &device, const Matrix &features, Index num_blocks,
                   const AugmentOptions &options, int seed) {
  const Matrix warped = WarpFeatures(features, num_blocks, 0, options, RandomKey(seed));
  const Tensor batch =
      Tensor::Pack(device, {Matrix(3, warped.NumCols(), 100), Matrix(), warped}, warped.NumCols());
  return MaskFeatures(batch, num_blocks, options, {RandomKey(0), RandomKey(0), RandomKey(seed)})
      .Unpack()[2];
}

TEST_ON_EACH_DEVICE(Augment, TreatsBlocksAlikeAtAnySize) {
  AugmentOptions options;
  options.time_stretch = 0.15f;
  options.mel_warp = 3;
  options.time_warp = 5;
  for (int length = 0; length < 40; ++length) {
    const Index bins = 1 + length % 7;
    Matrix features = RandomFeatures(length, 2 * bins, length);
    for (Index t = 0; t < length; ++t) std::copy_n(features.Row(t), bins, features.Row(t) + bins);
    const Matrix result = WarpAndMask(device, features, 2, options, length);
    EXPECT_THAT(
        result.Values(),
        testing::Pointwise(testing::FloatNear(1e-6),
                           WarpAndMask(CpuDevice(), features, 2, options, length).Values()));
    for (Index t = 0; t < result.NumRows(); ++t) {
      for (Index c = 0; c < bins; ++c) ASSERT_NEAR(result(t, c), result(t, bins + c), 1e-6);
    }
  }
}

TEST(Augment, MasksKeepToTheirBudgetsAndProbability) {
  AugmentOptions options;
  options.time_warp = 0;
  const Matrix features = RandomFeatures(200, 80, 1);
  int num_untouched = 0;
  Index most_frames = 0, most_bins = 0;
  for (int seed = 0; seed < 100; ++seed) {
    const Matrix result = WarpAndMask(CpuDevice(), features, 1, options, seed);
    std::vector<int> frame_kept(200), bin_kept(80);
    for (Index t = 0; t < 200; ++t) {
      for (Index c = 0; c < 80; ++c) {
        if (result(t, c) != features(t, c)) {
          ASSERT_NEAR(result(t, c), 0, 0.03);  // The mean.
        } else {
          frame_kept[t] = bin_kept[c] = 1;
        }
      }
    }
    num_untouched += result.Values() == features.Values() ? 1 : 0;
    most_frames = std::max<Index>(most_frames, std::count(frame_kept.begin(), frame_kept.end(), 0));
    most_bins = std::max<Index>(most_bins, std::count(bin_kept.begin(), bin_kept.end(), 0));
  }
  EXPECT_NEAR(num_untouched, 10, 7);
  EXPECT_THAT(most_frames, testing::AllOf(testing::Ge(25), testing::Le(29)));
  EXPECT_THAT(most_bins, testing::AllOf(testing::Ge(40), testing::Le(52)));
}

TEST(Augment, StretchKeepsBetweenItsBounds) {
  AugmentOptions options = NoAugmentation();
  options.time_stretch = 0.2f;
  std::set<Index> lengths;
  for (int seed = 0; seed < 300; ++seed) {
    const Matrix result = WarpFeatures(Matrix(50, 1, 7), 1, 45, options, RandomKey(seed));
    lengths.insert(result.NumRows());
    EXPECT_THAT(result.Values(), testing::Each(testing::FloatNear(7, 1e-5)));
  }
  EXPECT_EQ(*lengths.begin(), 45);
  EXPECT_EQ(*lengths.rbegin(), options.MaxFrames(50));
}

// On ramps, each value shows where it came from.
TEST(Augment, WarpsMoveFramesAndBinsByUpToTheirLimits) {
  AugmentOptions options;
  options.spec_augment_probability = 1;
  options.time_warp = 10;
  options.mel_warp = 3;
  Matrix ramps(60, 80);
  for (Index t = 0; t < 60; ++t) {
    for (Index c = 0; c < 40; ++c) ramps(t, c) = t, ramps(t, 40 + c) = c;
  }
  float time_shift = 0, bin_shift = 0;
  for (int seed = 0; seed < 50; ++seed) {
    const Matrix result = WarpFeatures(ramps, 2, 0, options, RandomKey(seed));
    for (Index i = 0; i < ramps.NumElements(); ++i) {
      float &shift = i % 80 < 40 ? time_shift : bin_shift;
      shift = std::max(shift, std::abs(result.Data()[i] - ramps.Data()[i]));
    }
  }
  EXPECT_NEAR(time_shift, 10, 0.6);
  EXPECT_NEAR(bin_shift, 2.8, 0.21);
}

TEST(Augment, GainAndTiltAddALineToTheStaticBlock) {
  AugmentOptions options = NoAugmentation();
  options.gain = options.tilt = 1;
  const Matrix result = WarpFeatures(Matrix(2, 6), 2, 0, options, RandomKey(1));
  const float gain = result(0, 1), tilt = result(0, 2) - gain;
  EXPECT_NE(gain * tilt, 0);
  EXPECT_LE(std::max(std::abs(gain), std::abs(tilt)), 1);
  EXPECT_THAT(Moments(result).Mean(),
              testing::Pointwise(testing::FloatNear(1e-6),
                                 std::vector<float>{gain - tilt, gain, gain + tilt, 0, 0, 0}));
  options.gain = -1;
  EXPECT_THROW(options.Check(), Error);
}

TEST(Augment, RippleIsASmoothCurveThatIsTheSameInEveryFrame) {
  AugmentOptions options = NoAugmentation();
  options.ripple = 1;
  const Matrix result = WarpFeatures(Matrix(2, 160), 2, 0, options, RandomKey(1));
  const auto [lowest, highest] = std::minmax_element(result.Row(0), result.Row(1));
  EXPECT_GT(*highest - *lowest, 1);
  EXPECT_LE(std::max(*highest, -*lowest), 4);
  for (Index bin = 1; bin < 80; ++bin) {
    EXPECT_NEAR(result(0, bin), result(0, bin - 1), (2 + 3 + 4 + 5) * 3.1416 / 79);
    EXPECT_EQ(result(1, bin), result(0, bin));
    EXPECT_EQ(result(0, 80 + bin), 0);
  }
}

}  // namespace
}  // namespace jebena
