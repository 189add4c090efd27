#include "data/check/feature_match.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <vector>

namespace jebena {
namespace {

using Contour = std::vector<double>;  // A value for each frame.

// Noise of this many steps of a 16-bit sample, as Kaldi's dither adds.
Wave Dithered(Wave wave, float steps) {
  const RandomKey key;
  // Uniform noise of width sqrt(12) has a deviation of 1.
  const float width = std::sqrt(12.0f) * steps / kInt16Scale;
  for (Index i = 0; i < wave.NumSamples(); ++i)
    wave.samples(0, i) += width * (key.Uniform(i) - 0.5f);
  return wave;
}

// The first column, and the mean of the others. One of them is a measure of loudness.
std::array<Contour, 2> LoudnessContours(const Matrix &features) {
  std::array<Contour, 2> contours;
  const double num_others = static_cast<double>(std::max<Index>(features.NumCols() - 1, 1));
  for (Index t = 0; t < features.NumRows(); ++t) {
    contours[0].push_back(features(t, 0));
    contours[1].push_back(std::accumulate(features.Row(t) + 1, features.Row(t + 1), 0.0) /
                          num_others);
  }
  return contours;
}

// Frame t of the result is at t * step of the contour.
Contour Resampled(const Contour &contour, double step) {
  Contour result;
  for (double at = 0; at + 1 < static_cast<double>(contour.size()); at += step) {
    const auto t = static_cast<Index>(at);
    result.push_back(contour[t] + (at - static_cast<double>(t)) * (contour[t + 1] - contour[t]));
  }
  return result;
}

// Any two utterances are loud in the middle, so contours are compared by their slopes.
Contour Slopes(const Contour &contour, Index span = 2) {
  Contour slopes;
  for (Index t = span; t < Size(contour); ++t) slopes.push_back(contour[t] - contour[t - span]);
  return slopes;
}

double RootMeanSquare(const Contour &values) {
  return std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0) /
                   static_cast<double>(std::max<Index>(Size(values), 1)));
}

// Speech moves further in a longer time, and the jitter of a steady sound does not.
bool IsLively(const Contour &contour) {
  constexpr double kLeastRatio = 1.7;
  return RootMeanSquare(Slopes(contour, 8)) > kLeastRatio * RootMeanSquare(Slopes(contour));
}

// The highest cosine over the shifts that another framing may cause.
double Likeness(const Contour &a, const Contour &b) {
  constexpr Index kMaxShift = 3;
  double best = 0;
  for (Index shift = -kMaxShift; shift <= kMaxShift; ++shift) {
    double ab = 0, aa = 0, bb = 0;
    for (Index t = std::max<Index>(-shift, 0); t < std::min(Size(a), Size(b) - shift); ++t) {
      ab += a[t] * b[t + shift];
      aa += a[t] * a[t];
      bb += b[t + shift] * b[t + shift];
    }
    if (aa * bb > 0) best = std::max(best, ab / std::sqrt(aa * bb));
  }
  return best;
}

// The log energy and a coarse filterbank, at 100 frames a second.
Matrix CoarseFeatures(const Wave &wave, int sample_rate) {
  FeatureConfig config;
  config.fbank.use_energy = true;
  config.fbank.frames.sample_frequency = static_cast<float>(sample_rate);
  return FeatureExtractor(config).Compute(wave);
}

}  // namespace

bool AreFeaturesOf(const Matrix &stored, const Wave &wave, const FeatureExtractor &extractor) {
  const FbankOptions &fbank = extractor.Config().fbank;
  const Matrix fresh = extractor.Compute(wave);
  const Index num_frames = std::min(stored.NumRows(), fresh.NumRows()), dim = fbank.Dim();
  if (num_frames == 0) return true;
  // Compression keeps a value to within a hundredth of the range.
  const auto [lowest, highest] =
      std::minmax_element(stored.Values().begin(), stored.Values().end());
  const float rounding = 0.05f + 0.01f * (*highest - *lowest);
  // A value that our dither moves may be moved a few times as far by another. In digital silence
  // the two still give much the same level.
  constexpr float kMaxNoise = 2;  // In nats.
  const auto count_changed_frames = [&](const Matrix &dithered) {
    Index count = 0;
    for (Index t = 0; t < num_frames; ++t) {
      Index num_changed = 0;
      for (Index c = 0; c < dim; ++c) {
        const float noise = std::min(4 * std::abs(dithered(t, c) - fresh(t, c)), kMaxNoise);
        const float distance =
            std::min(std::abs(stored(t, c) - fresh(t, c)), std::abs(stored(t, c) - dithered(t, c)));
        num_changed += distance > rounding + noise ? 1 : 0;
      }
      count += 2 * num_changed > dim ? 1 : 0;
    }
    return count;
  };
  // Another tool may have cut a segment a little elsewhere, which changes the frames at its ends.
  constexpr Index kMaxChangedFrames = 4;
  const Index limit = std::min(kMaxChangedFrames, num_frames / 2);
  return count_changed_frames(fresh) <= limit ||
         count_changed_frames(
             extractor.Compute(Dithered(wave, std::max(fbank.frames.dither, 1.0f)))) <= limit;
}

std::optional<bool> FollowsLoudnessOf(const Matrix &stored, double frames_per_second,
                                      const Wave &wave) {
  constexpr Index kMinFrames = 20;
  // Frames at another rate fall between ours, and agree less.
  const double min_likeness = frames_per_second == 100 ? 0.8 : 0.7;
  if (stored.NumRows() < kMinFrames || stored.NumCols() == 0) return std::nullopt;
  std::array<Contour, 2> theirs = LoudnessContours(stored);
  const bool are_lively = IsLively(theirs[0]) || IsLively(theirs[1]);
  for (Contour &contour : theirs) contour = Slopes(contour);
  // The features may be of the wide band or the narrow one, and their silence dithered or not.
  double variation = 0;
  for (const int sample_rate : {16000, 8000}) {
    if (sample_rate > std::max(wave.sample_rate, 8000)) continue;
    for (const float dither : {0.0f, 1.0f}) {
      const Matrix coarse = CoarseFeatures(dither > 0 ? Dithered(wave, dither) : wave, sample_rate);
      for (const Contour &contour : LoudnessContours(coarse)) {
        const Contour ours = Slopes(Resampled(contour, 100 / frames_per_second));
        if (std::max(Likeness(ours, theirs[0]), Likeness(ours, theirs[1])) >= min_likeness)
          return true;
        variation = std::max(variation, RootMeanSquare(ours));
      }
    }
  }
  // The features of a tone or of silence vary only by rounding and dither.
  constexpr double kSteady = 0.3;  // In nats.
  return variation < kSteady && !are_lively ? std::nullopt : std::optional(false);
}

std::optional<bool> MatchesAnyChannel(
    const Wave &wave, const std::function<std::optional<bool>(const Wave &)> &test) {
  std::optional<bool> matches = test(MixChannels(wave));
  for (Index c = 0; wave.NumChannels() > 1 && c < wave.NumChannels() && matches == false; ++c)
    matches = test(SelectChannel(wave, c));
  return matches;
}

}  // namespace jebena
