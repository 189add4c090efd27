#include "data/augment/waveform_augmentation.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>

#include "audio/audio_file.h"
#include "base/strings.h"
#include "data/audio_listing.h"
#include "data/augment/reverb.h"
#include "data/augment/sound_level.h"
#include "data/augment/sound_library.h"
#include "data/augment/volume.h"
#include "feat/convolve.h"
#include "feat/feature_extractor.h"
#include "support/paths.h"
#include "support/run_tool.h"
#include "support/scratch.h"
#include "support/waves.h"

namespace jebena {
namespace {

using testing::HasSubstr;

constexpr Index kSoundCache = 1 << 24;

Wave WhiteNoise(Index num_samples, int seed, int sample_rate = 16000) {
  Wave wave{sample_rate, RandomFeatures(1, num_samples, seed)};
  SetPower(0.01, &wave);
  return wave;
}

Wave Minus(Wave a, const Wave &b) {
  for (Index t = 0; t < a.NumSamples(); ++t) a.samples(0, t) -= b.samples(0, t);
  return a;
}

double DecibelsOver(const Wave &a, const Wave &b) { return 10 * std::log10(Power(a) / Power(b)); }

double FrequencyOf(const Wave &tone) {
  double crossings = 0;
  for (Index t = 1; t < tone.NumSamples(); ++t)
    crossings += tone.samples(0, t - 1) < 0 && tone.samples(0, t) >= 0 ? 1 : 0;
  return crossings / tone.Seconds();
}

WaveformAugmentationOptions AlwaysNoise(const std::string &noise) {
  WaveformAugmentationOptions options;
  options.noise = noise;
  options.noise_probability = 1;
  return options;
}

TEST(Convolve, MatchesTheDirectSum) {
  for (const auto &[length, num_taps, lead] : std::vector<std::array<Index, 3>>{
           {0, 3, 1}, {1, 1, 0}, {5, 400, 399}, {1500, 100, 0}, {1500, 129, 40}}) {
    const std::vector<float> signal = RandomFeatures(1, length, 1).Values(),
                             filter = RandomFeatures(1, num_taps, 2).Values();
    std::vector<float> expected(length), result(length, 9);
    for (Index t = 0; t < length; ++t) {
      for (Index k = std::max<Index>(t + lead - length + 1, 0); k < num_taps && k <= t + lead; ++k)
        expected[t] += filter[k] * signal[t + lead - k];
    }
    Convolve(signal.data(), length, filter, lead, result.data());
    EXPECT_THAT(result, testing::Pointwise(testing::FloatNear(1e-4), expected)) << num_taps;
  }
}

TEST(Reverberate, KeepsTimeAndPowerThoughAnEchoIsTheStrongest) {
  Wave click{16000, Matrix(1, 2000)}, room{16000, Matrix(1, 900)};
  click.samples(0, 1000) = 0.5f;
  room.samples(0, 300) = 0.03f;
  room.samples(0, 500) = -0.04f;
  const Wave heard = Reverberate(click, room);
  ASSERT_EQ(heard.NumSamples(), 2000);
  EXPECT_NEAR(heard.samples(0, 1000), 0.3, 1e-3);
  EXPECT_NEAR(heard.samples(0, 1200), -0.4, 1e-3);
  EXPECT_EQ(Reverberate(click, {16000, Matrix(1, 9)}).samples.Values(), click.samples.Values());
  EXPECT_EQ(Reverberate({16000, Matrix(1, 0)}, room).NumSamples(), 0);
}

TEST(SyntheticRoom, BeginsWithItsDirectSoundAndDecaysInTime) {
  for (int seed = 0; seed < 8; ++seed) {
    const std::vector<float> taps = SyntheticRoom(0.5f, 8000, RandomKey(seed)).samples.Values();
    const auto level_at = [&](Index first) {
      double energy = 0;
      for (Index t = first; t < first + 400; ++t) energy += taps[t] * taps[t];
      return 10 * std::log10(energy);
    };
    EXPECT_EQ(std::max_element(taps.begin(), taps.end()), taps.begin());
    EXPECT_NEAR(level_at(1400) - level_at(3400), 30, 4);  // Half of the time, half of 60 dB.
  }
}

TEST(WaveformAugmenter, MixesAtTheRatioAndRateAskedForWhateverTheLengths) {
  const Scratch scratch;
  const Wave speech = WhiteNoise(8000, 1);
  for (const Wave &noise : {Tone(1000, 441, 44100), Tone(1000, 40000, 8000)}) {
    WaveformAugmentationOptions options = AlwaysNoise(scratch.Write("noise.wav", WavBytes(noise)));
    options.snr = {7, 7};
    const Wave mixed = WaveformAugmenter(options, kSoundCache).DrawDistortion(RandomKey(1))(speech);
    ASSERT_EQ(mixed.NumSamples(), 8000);
    EXPECT_NEAR(DecibelsOver(speech, Minus(mixed, speech)), 7, 0.01);
    EXPECT_NEAR(FrequencyOf(Minus(mixed, speech)), 1000, 5);
  }
}

TEST(WaveformAugmenter, FollowsItsProbabilityAndRangeAndDependsOnTheKeyAlone) {
  const Scratch scratch;
  scratch.Write("noise/a.wav", WavBytes(WhiteNoise(9000, 2)));
  scratch.Write("noise/silent.wav", WavBytes({16000, Matrix(1, 2000)}));
  WaveformAugmentationOptions options = AlwaysNoise(scratch.Path("noise"));
  options.noise_probability = 0.25f;
  const WaveformAugmenter augmenter(options, kSoundCache);
  const Wave speech = WhiteNoise(400, 1);
  std::vector<double> ratios;
  for (int seed = 0; seed < 400; ++seed) {
    const auto distort = augmenter.DrawDistortion(RandomKey(seed));
    if (!distort) continue;
    const Wave mixed = distort(speech);
    ratios.push_back(DecibelsOver(speech, Minus(mixed, speech)));
    if (Size(ratios) % 20 > 0) continue;
    EXPECT_EQ(
        WaveformAugmenter(options, 0).DrawDistortion(RandomKey(seed))(speech).samples.Values(),
        mixed.samples.Values());
  }
  EXPECT_NEAR(Size(ratios), 100, 25);
  EXPECT_NEAR(*std::min_element(ratios.begin(), ratios.end()), 10.25, 0.26);
  EXPECT_NEAR(*std::max_element(ratios.begin(), ratios.end()), 19.75, 0.26);
}

TEST(WaveformAugmenter, TakesImpulseResponsesOfAnotherRate) {
  const Scratch scratch;
  Wave delay{48000, Matrix(2, 4800)};
  delay.samples(0, 600) = delay.samples(1, 1500) = 0.5f;
  WaveformAugmentationOptions options;
  options.reverb = scratch.Write("room.wav", WavBytes(delay));
  options.reverb_probability = 1;
  const Wave speech = Tone(310, 4000);
  for (int seed = 0; seed < 4; ++seed) {
    const Wave heard =
        WaveformAugmenter(options, kSoundCache).DrawDistortion(RandomKey(seed))(speech);
    EXPECT_GT(DecibelsOver(speech, Minus(heard, speech)), 30);
  }
}

TEST(SoundLibrary, StaysWithinSegmentsAndDrawsFromEachSourceAlike) {
  const Scratch scratch;
  Wave both = Tone(500, 32000);
  std::copy_n(Tone(3000, 16000).samples.Data(), 16000, both.samples.Data());
  scratch.Write("dir/wav.scp", "r cat " + scratch.Write("both.wav", WavBytes(both)) + " |\n");
  scratch.Write("dir/segments", "low r 1 2\n");
  const SoundLibrary library(
      "noise", scratch.Path("dir") + "," + scratch.Write("short.wav", WavBytes(Tone(1000, 160))),
      kSoundCache);
  int num_low = 0;
  for (int seed = 0; seed < 40; ++seed) {
    const double frequency = FrequencyOf(library.DrawStretch(1600, 16000, RandomKey(seed)).value());
    num_low += frequency < 750 ? 1 : 0;
    EXPECT_NEAR(frequency, frequency < 750 ? 500 : 1000, 15);
  }
  EXPECT_NEAR(num_low, 20, 9);
}

TEST(SoundLibrary, NamesWhatItCannotRead) {
  const Scratch scratch;
  const auto error_of = [&](const std::string &source) {
    return ErrorFrom([&] { SoundLibrary("noise", scratch.Path(source), 0); });
  };
  EXPECT_THAT(error_of("gone"), testing::ContainsRegex("--noise: .*gone does not exist"));
  scratch.Write("noise/README", "No audio");
  EXPECT_THAT(error_of("noise"), HasSubstr("noise has no audio files"));
  scratch.Write("noise/empty.wav", "");
  EXPECT_THAT(error_of("noise"), testing::ContainsRegex("no usable audio.*empty.wav"));

  const std::string good = scratch.Write("noise/good.wav", WavBytes(Tone(500, 800)));
  testing::internal::CaptureStderr();
  const SoundLibrary library("noise", scratch.Path("noise"), 0);
  std::remove(good.c_str());
  EXPECT_FALSE(library.DrawStretch(100, 16000, RandomKey(1)));
  EXPECT_FALSE(library.DrawStretch(100, 16000, RandomKey(2)));
  EXPECT_THAT(Split(testing::internal::GetCapturedStderr(), '\n'),
              testing::ElementsAre(HasSubstr("empty.wav"), HasSubstr("good.wav"), ""));
}

TEST(ListAudio, TakesFoldersAndListsAsPeopleWriteThem) {
  const Scratch scratch;
  const std::string a = scratch.Write("a b.WAV", ""), c = scratch.Write("sub/c.flac", "");
  scratch.Write(".hidden/d.wav", "");
  const auto locations = [](const std::string &source) {
    std::vector<std::string> all;
    for (const Utterance &utterance : ListAudio(source)) all.push_back(utterance.location);
    return all;
  };
  EXPECT_THAT(locations(scratch.Path()), testing::ElementsAre(a, c));
  EXPECT_THAT(locations(scratch.Write("list", "# Noise\r\n" + a + "\r\n\r\n\"sub/c.flac\"\r\nid " +
                                                  a + "\r\nother cat x |")),
              testing::ElementsAre(a, c, a, "cat x |"));
}

TEST(VolumeChange, GivesTheFeaturesOfQuieterAudio) {
  const Wave speech = ReadWave(DataPath("fbank/slt-a.wav"));
  const std::string unit = FeatureConfig::ForTraining().ToText();
  std::vector<FeatureConfig> configs;
  for (const std::string &text : std::vector<std::string>{
           unit, unit + "--use-power=false", "--use-energy\n--delta-order=2", "--subtract-mean",
           "--use-log-fbank=false\n--use-energy\n--htk-compat"})
    configs.push_back(FeatureConfig::Parse(text, "the test"));
  configs.emplace_back().fbank = FbankOptions::ForMfcc();
  configs.emplace_back(configs.back()).fbank.use_energy = false;
  Wave quiet = speech;
  SetPower(Power(speech) / 256, &quiet);
  for (const FeatureConfig &config : configs) {
    const FeatureExtractor extractor(config);
    const Matrix expected = extractor.Compute(quiet);
    Matrix changed = extractor.Compute(speech);
    const VolumeChange change(config, -10 * std::log10(256.0f));
    for (Index t = 0; t < changed.NumRows(); ++t) change.Apply(changed.Row(t));
    float worst = 0;
    for (Index i = 0; i < changed.NumElements(); ++i)
      worst = std::max(worst, std::abs(changed.Data()[i] - expected.Data()[i]) /
                                  (1 + std::abs(expected.Data()[i])));
    EXPECT_LT(worst, 2e-3) << config.ToText();
  }
}

}  // namespace
}  // namespace jebena
