#include "feat/fbank.h"

#include <gmock/gmock.h>

#include "base/parallel.h"
#include "device/cpu/cpu_vectors.h"
#include "feat/dither.h"
#include "feat/moments.h"
#include "feat/vector_log.h"
#include "support/devices.h"
#include "support/tensors.h"
#include "support/waves.h"

namespace jebena {
namespace {

TEST(PowerSpectrum, MatchesTheDefinitionAtAnyLength) {
  for (const Index length : {2, 4, 8, 15, 16, 32, 100, 256, 512}) {
    constexpr int kQuadSize = 4;
    const Matrix frames = RandomFeatures(kQuadSize, length, 1);
    std::vector<Quad> signal(length), power(length / 2);
    for (Index i = 0; i < length; ++i) {
      for (int lane = 0; lane < kQuadSize; ++lane) signal[i][lane] = frames(lane, i);
    }
    PowerSpectrum(length).Compute(signal.data(), power.data());
    for (Index k = 0; k < length / 2; ++k) {
      const int lane = static_cast<int>(k % kQuadSize);
      std::complex<double> sum;
      for (Index i = 0; i < length; ++i)
        sum += std::polar(1.0, -2 * M_PI * k * i / length) * double{frames(lane, i)};
      EXPECT_NEAR(power[k][lane], std::norm(sum), 1e-5 * length) << length << " " << k;
    }
  }
}

TEST(VectorLog, IsRoundedCorrectlyWithDoublesAndCloseWithFloats) {
  for (Index i = 0; i < 20000; ++i) {
    const float x = std::exp((i % 2 == 0 ? 160.0f : 1.0f) * (RandomKey(1).Uniform(i) - 0.5f));
    const double exact = std::log(double{x});
    ASSERT_NEAR(VectorLog<double>(x), exact, 0x1.01p-24 * std::abs(exact)) << x;
    ASSERT_NEAR(VectorLog<float>(x), exact, 0x3p-23 * std::abs(exact)) << x;
  }
  EXPECT_TRUE(std::isnan(VectorLog<double>(std::numeric_limits<float>::quiet_NaN())));
}

TEST(Dither, AddsTheKeysNormalDraws) {
  const RandomKey key(3);
  std::vector<float> expected(1203);
  for (Index i = 0; i < Size(expected); ++i) expected[i] = 1 + 0.5f * key.Normal(70 + i);
  OnCpu([&](Device &) {
    std::vector<float> samples(expected.size(), 1);
    AddDither(key, 70, 0.5f, Size(samples), samples.data());
    EXPECT_TRUE(AllNear(samples, expected, 2e-6));
  });
}

TEST(Fbank, AFrameHasTheSameBitsInAnyLane) {
  FbankOptions odd, mfcc = FbankOptions::ForMfcc();
  odd.frames.frame_length = 25.2f;  // Not a multiple of four samples.
  odd.frames.snip_edges = false;
  odd.use_energy = true;
  const Wave wave{16000, RandomFeatures(1, 6000, 1)};
  OnCpu([&](Device &) {
    for (const FbankOptions &options : {odd, mfcc}) {
      const Fbank fbank(options);
      const Matrix whole = fbank.Compute(wave, RandomKey(1));
      for (Index first = 0; first < whole.NumRows(); ++first) {
        const Index count = std::min(1 + first % 19, whole.NumRows() - first);
        EXPECT_THAT(fbank.ComputeFrames(wave, first, count, RandomKey(1)).Values(),
                    testing::ElementsAreArray(whole.Row(first), count * whole.NumCols()));
      }
    }
  });
}

TEST(Fbank, IsIdenticalOnAnyNumberOfThreads) {
  const Fbank fbank({});
  const Wave wave = Tone(440, 100001);
  SetNumThreads(1);
  const Matrix expected = fbank.Compute(wave, RandomKey(1));
  for (const int num_threads : {2, 3}) {
    SetNumThreads(num_threads);
    EXPECT_EQ(fbank.Compute(wave, RandomKey(1)).Values(), expected.Values());
  }
  SetNumThreads(0);
}

TEST(Fbank, DitherFollowsTheKeyAndHasTheGivenVariance) {
  FbankOptions options;
  options.use_energy = true;
  options.frames.dither = 3;
  const Fbank fbank(options);
  const Wave silence = Tone(0, 16000);
  const Matrix dithered = fbank.Compute(silence, RandomKey(1));
  EXPECT_NEAR(Moments(dithered).Mean()[0], std::log(399 * 9), 0.03);
  EXPECT_NE(fbank.Compute(silence, RandomKey(2)).Values(), dithered.Values());
  EXPECT_THAT(fbank.Compute(silence).Values(), testing::Each(std::log(0x1p-23f)));
}

TEST(Fbank, LogarithmAndMeanRemovalAreOptional) {
  const Wave wave{16000, RandomFeatures(1, 2000, 1)};
  FbankOptions linear, centred;
  linear.use_log_fbank = false;
  centred.subtract_mean = true;
  Matrix expected = Fbank({}).Compute(wave);
  std::vector<float> logarithms = Fbank(linear).Compute(wave).Values();
  for (float &value : logarithms) value = std::log(value);
  EXPECT_EQ(logarithms, expected.Values());
  SubtractFromRows(Moments(expected).Mean(), &expected);
  EXPECT_EQ(Fbank(centred).Compute(wave).Values(), expected.Values());
}

}  // namespace
}  // namespace jebena
