#include "data/augment/padding.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.h"
#include "data/augment/sound_level.h"
#include "data/augment/waveform_augmentation.h"

namespace jebena {
namespace {

TEST(Padding, PutsTheSpeechBetweenPausesInAHissOfTheRightLevel) {
  PaddingOptions options;
  options.seconds = 0.25f;
  options.snr = {40, 40};
  Wave click{8000, Matrix(1, 1000)};
  click.samples(0, 300) = 0.5f;
  std::set<Index> pauses;
  for (int seed = 0; seed < 20; ++seed) {
    Wave padded = Pad(click, options, RandomKey(seed));
    const std::vector<float> &samples = padded.samples.Values();
    const Index peak = std::max_element(samples.begin(), samples.end()) - samples.begin();
    for (const Index pause : {peak - 300, padded.NumSamples() - peak - 700}) {
      EXPECT_THAT(pause, testing::AllOf(testing::Ge(0), testing::Le(2000)));
      pauses.insert(pause);
    }
    padded.samples(0, peak) -= 0.5f;
    EXPECT_NEAR(10 * std::log10(Power(click) / Power(padded)), 40, 0.01);
  }
  EXPECT_GT(pauses.size(), 30);
  EXPECT_GT(*pauses.rbegin(), 1500);
}

TEST(Padding, IsOffByDefaultAndNeedsAudio) {
  WaveformAugmentationOptions options;
  options.padding.probability = 1;
  EXPECT_EQ(WaveformAugmenter(options, 0).DrawDistortion(RandomKey()), nullptr);
  options.padding.seconds = 1;
  EXPECT_NE(WaveformAugmenter(options, 0).DrawDistortion(RandomKey()), nullptr);
  EXPECT_THAT([&] { options.CheckSuitsStoredFeatures("dir"); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("--pad-seconds needs audio")));
}

}  // namespace
}  // namespace jebena
