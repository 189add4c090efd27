#include "data/augment/synthetic_sound.h"

#include <gmock/gmock.h>

#include <cmath>
#include <complex>
#include <set>

#include "data/augment/sound_canvas.h"
#include "data/augment/sound_level.h"
#include "data/augment/splicing.h"
#include "support/waves.h"

namespace jebena {
namespace {

// Of the sine at this frequency.
double AmplitudeAt(const Wave &wave, double hertz) {
  std::complex<double> sum;
  for (Index t = 0; t < wave.NumSamples(); ++t)
    sum +=
        std::polar<double>(1, 2 * M_PI * hertz * t / wave.sample_rate) * (1.0 * wave.samples(0, t));
  return 2 * std::abs(sum) / wave.NumSamples();
}

TEST(SoundCanvas, AToneHasItsHarmonicsAndNoneThatWouldAlias) {
  SoundCanvas canvas(8000, 8000);
  canvas.AddTone({/*start=*/0.5f, /*length=*/2}, {1500}, {0.8f, 0.6f, 5}, RandomKey(1));
  const Wave wave = canvas.Take();
  EXPECT_EQ(wave.samples(0, 3999), 0);
  EXPECT_NEAR(AmplitudeAt(wave, 1500), 0.8 * std::sqrt(2) / 2, 0.01);
  EXPECT_NEAR(AmplitudeAt(wave, 3000), 0.6 * std::sqrt(2) / 2, 0.01);
  EXPECT_LT(AmplitudeAt(wave, 8000 - 4500), 0.01);
}

TEST(SyntheticClip, IsAFunctionOfItsKeyAndVariesInLevelAtAnyRateAndLength) {
  std::set<Index> levels;
  for (Index i = 0; i < 60; ++i) {
    const int rate = std::vector{4000, 8000, 16000, 44100}[i % 4];
    const Index length = i < 4 ? i : rate / 10 * (1 + i % 15);
    const Wave clip = SyntheticClip(length, rate, RandomKey(i));
    ASSERT_EQ(clip.NumSamples(), length);
    EXPECT_EQ(clip.samples.Values(), SyntheticClip(length, rate, RandomKey(i)).samples.Values());
    EXPECT_LT(Power(clip), PowerRatio(-11)) << i;
    if (Power(clip) > 0) levels.insert(std::lround(std::log10(Power(clip))));
  }
  EXPECT_THAT(levels, testing::IsSupersetOf({-6, -5, -4, -3, -2}));
}

TEST(Splicing, ARunHasItsClipsAroundSilence) {
  Wave run = Tone(440, 100);
  AppendAfterGap(Tone(880, 50), 0.01, &run);
  std::vector<float> expected = Tone(440, 100).samples.Values();
  expected.resize(260);
  const Wave second = Tone(880, 50);
  expected.insert(expected.end(), second.samples.Data(), second.samples.Data() + 50);
  EXPECT_EQ(run.samples.Values(), expected);
}

TEST(Splicing, BabbleIsMadeOfAllTheClipsAndOfNothingElse) {
  const Wave babble = Babble({Tone(500, 8000), Tone(2000, 6000)}, 48000, 16000, RandomKey(2));
  ASSERT_EQ(babble.NumSamples(), 48000);
  std::set<int> pitches;
  for (Index first = 0; first < 48000; first += 320) {
    Wave window{16000, Matrix(1, 320)};
    std::copy_n(babble.samples.Data() + first, 320, window.samples.Data());
    for (const int hertz : {500, 1000, 2000})
      if (AmplitudeAt(window, hertz) > 0.1) pitches.insert(hertz);
  }
  EXPECT_THAT(pitches, testing::ElementsAre(500, 2000));
  EXPECT_EQ(Power(Babble({Tone(500, 10), {16000, Matrix(1, 8000)}}, 900, 16000, RandomKey())), 0);
}

}  // namespace
}  // namespace jebena
