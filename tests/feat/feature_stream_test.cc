#include "feat/feature_stream.h"

#include <gtest/gtest.h>

#include "feat/feature_extractor.h"
#include "support/waves.h"

namespace jebena {
namespace {

std::vector<float> StreamedFeatures(const FeatureConfig &config, const Wave &wave, Index block) {
  FeatureStream stream(config, wave.sample_rate);
  std::vector<float> values;
  const auto append = [&](const Matrix &rows) {
    EXPECT_EQ(rows.NumCols(), config.Dim());
    values.insert(values.end(), rows.Values().begin(), rows.Values().end());
  };
  for (Index t = 0; t < wave.NumSamples(); t += block)
    append(stream.Accept(wave.samples.Data() + t, std::min(block, wave.NumSamples() - t), false));
  append(stream.Accept(nullptr, 0, true));
  return values;
}

TEST(FeatureStream, GivesTheBitsOfTheWholeHoweverTheAudioIsDivided) {
  for (const char *settings :
       {"--snip-edges=true", "--center-frames\n--mel-scale=slaney\n--log-offset=1e-7",
        "--snip-edges=false\n--delta-order=2",
        "--snip-edges=false\n--allow-downsample\n--allow-upsample",
        "--snip-edges=false\n--frame-length=10\n--frame-shift=30\n--num-mel-bins=10",
        "--frame-length=10\n--frame-shift=30\n--num-mel-bins=10\n--delta-order=1"}) {
    const FeatureConfig config = FeatureConfig::Parse(settings, "the test");
    for (const int rate : {16000, 8000, 44100}) {
      for (const Index length : {0, 1, 90, 401, 12345}) {
        const Wave wave{rate, RandomFeatures(1, length, rate)};
        const Matrix whole = FeatureExtractor(config).Compute(wave);
        for (const Index block : {1, 160, 4001}) {
          EXPECT_TRUE(StreamedFeatures(config, wave, block) == whole.Values())
              << settings << ", " << rate << " Hz, " << length << " samples, blocks of " << block;
        }
      }
    }
  }
}

}  // namespace
}  // namespace jebena
