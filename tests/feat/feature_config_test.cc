#include "feat/feature_config.h"

#include <gmock/gmock.h>

#include "audio/resample.h"
#include "feat/feature_extractor.h"
#include "feat/silence.h"
#include "support/run_tool.h"
#include "support/waves.h"

namespace jebena {
namespace {

FeatureConfig ConfigOf(const std::string &text) { return FeatureConfig::Parse(text, "feats.conf"); }

TEST(FeatureConfig, RoundTripsThroughText) {
  EXPECT_EQ(ConfigOf("").ToText(), "");
  EXPECT_EQ(ConfigOf("").Dim(), 23);
  const FeatureConfig config =
      ConfigOf("--num_mel_bins=40 # Comment\n--use-energy\n--delta-order=2\n--frame-shift=12.5\n");
  EXPECT_EQ(config.Dim(), 123);
  EXPECT_EQ(config.FramesPerSecond(), 80);
  EXPECT_TRUE(ConfigOf(config.ToText()) == config);
  EXPECT_TRUE(ConfigOf(FeatureConfig::ForTraining().ToText()) == FeatureConfig::ForTraining());
}

TEST(FeatureConfig, IsComparedByEffect) {
  for (const char *same : {"--high-freq=8000", "--dither=0", "--delta-window=3", "--htk-compat",
                           "--min-duration=0.1", "--allow-downsample"})
    EXPECT_TRUE(ConfigOf(same) == FeatureConfig()) << same;
  for (const char *other : {"--high-freq=-400", "--sample-scale=1", "--delta-order=1",
                            "--subtract-mean", "--window-type=sine"})
    EXPECT_TRUE(ConfigOf(other) != FeatureConfig()) << other;
}

TEST(FeatureConfig, BadSettingsAreNamedWithTheirFile) {
  for (const std::string flag :
       {"--num-ceps=13", "--num-mel-bins=2", "--high-freq=9000", "--frame-shift=0.01",
        "--frame-length=1e9", "--sample-frequency=16", "--delta-window=0", "--vtln-warp=0"}) {
    EXPECT_THAT(ErrorFrom([&] { ConfigOf(flag); }),
                testing::AllOf(testing::HasSubstr("feats.conf"),
                               testing::HasSubstr(flag.substr(0, flag.find('=')))));
  }
}

TEST(FeatureExtractor, MixesChannelsAndResamples) {
  const FeatureExtractor extractor(ConfigOf(""));
  const Wave stereo{44100, RandomFeatures(2, 5000, 1)};
  EXPECT_EQ(extractor.Compute(stereo).Values(),
            Fbank({}).Compute(Resample(MixChannels(stereo), 16000)).Values());
}

TEST(FeatureExtractor, PredictsItsNumberOfFrames) {
  for (const char *text : {"--delta-order=2", "--snip-edges=false"}) {
    const FeatureExtractor extractor(ConfigOf(text));
    for (const int rate : {8000, 16000, 22050}) {
      for (const Index length : {0, 1, 79, 80, 399, 400, 551, 1234}) {
        const Matrix features = extractor.Compute(Tone(440, length, rate));
        EXPECT_EQ(features.NumRows(), extractor.NumFrames(length, rate));
        EXPECT_EQ(features.NumCols(), extractor.Config().Dim());
      }
    }
  }
}

TEST(FeatureExtractor, DigitalSilenceIsKnownByItsFeatures) {
  const FeatureExtractor extractor(
      ConfigOf("--delta-order=2\n--snip-edges=false\n--subtract-mean"));
  Wave wave = Tone(0, 9000, 44100);
  EXPECT_TRUE(IsDigitalSilence(extractor.Compute(wave)));
  EXPECT_TRUE(IsDigitalSilence(extractor.Compute(Tone(440, 10))));
  wave.samples(0, 5000) = 1 / kInt16Scale;
  EXPECT_FALSE(IsDigitalSilence(extractor.Compute(wave)));
}

}  // namespace
}  // namespace jebena
