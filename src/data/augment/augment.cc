#include "data/augment/augment.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "base/option_range.h"
#include "base/option_set.h"
#include "feat/moments.h"

namespace jebena {
namespace {

// In [-limit, limit).
float DrawSigned(float limit, RandomKey key, Index i) { return limit * (2 * key.Uniform(i) - 1); }

// Keys' cubic convolution kernel with a = -3/4, for distances from 0 to 2.
float CubicWeight(float distance) {
  if (distance <= 1) return (1.25f * distance - 2.25f) * distance * distance + 1;
  return -0.75f * (distance - 1) * (distance - 2) * (distance - 2);
}

// Stretches `old_length` rows of `dim` values to `new_length`, treating each as its interval's
// centre.
void ResampleRows(const float *source, Index old_length, Index dim, float *destination,
                  Index new_length) {
  const double step = static_cast<double>(old_length) / static_cast<double>(new_length);
  for (Index t = 0; t < new_length; ++t) {
    const double position = (static_cast<double>(t) + 0.5) * step - 0.5;
    const Index first = static_cast<Index>(std::floor(position)) - 1;
    std::array<const float *, 4> rows{};
    std::array<float, 4> weights{};
    for (Index k = 0; k < 4; ++k) {
      rows[k] = source + std::clamp<Index>(first + k, 0, old_length - 1) * dim;
      weights[k] =
          CubicWeight(std::abs(static_cast<float>(position - static_cast<double>(first + k))));
    }
#pragma omp simd
    for (Index c = 0; c < dim; ++c)
      destination[t * dim + c] = weights[0] * rows[0][c] + weights[1] * rows[1][c] +
                                 weights[2] * rows[2][c] + weights[3] * rows[3][c];
  }
}

Index StretchedLength(Index num_frames, float stretch) {
  return std::llround(static_cast<double>(num_frames) * (1.0 + stretch));
}

Matrix StretchTime(const Matrix &features, float limit, Index min_frames, RandomKey key) {
  const Index old_length = features.NumRows();
  const Index new_length = std::max(StretchedLength(old_length, DrawSigned(limit, key, 0)),
                                    std::clamp<Index>(min_frames, 1, old_length));
  Matrix result(new_length, features.NumCols());
  ResampleRows(features.Data(), old_length, features.NumCols(), result.Data(), new_length);
  return result;
}

// Moves one frame by up to `limit`, and stretches the parts on either side to suit.
Matrix WarpTime(const Matrix &features, Index limit, RandomKey key) {
  const Index length = features.NumRows(), dim = features.NumCols();
  const Index from = limit + 1 + key.Below(length - 2 * limit - 1, 0);
  const Index to = from - limit + key.Below(2 * limit + 1, 1);
  Matrix result(length, dim);
  ResampleRows(features.Data(), from, dim, result.Data(), to);
  ResampleRows(features.Row(from), length - from, dim, result.Row(to), length - to);
  return result;
}

// One bin in the middle half takes its value from up to `limit` bins away, and the shift falls
// linearly to nothing at both ends. That resembles a vocal tract of another length.
void WarpBins(float limit, Index num_bins, RandomKey key, Matrix *features) {
  const auto top = static_cast<float>(num_bins - 1);
  const float anchor = top * (0.25f + 0.5f * key.Uniform(0));
  const float shift = DrawSigned(std::min(limit, top / 4), key, 1);
  std::vector<Index> below(num_bins);
  std::vector<float> fraction(num_bins), old(num_bins);
  for (Index bin = 0; bin < num_bins; ++bin) {
    const auto place = static_cast<float>(bin);
    const float source = place + shift * std::min(place / anchor, (top - place) / (top - anchor));
    below[bin] = std::clamp<Index>(static_cast<Index>(source), 0, num_bins - 2);
    fraction[bin] = source - static_cast<float>(below[bin]);
  }
  // Bins come in a few runs that move by the same whole number, and within a run the loop
  // vectorises.
  std::vector<Index> run_ends;
  for (Index bin = 1; bin <= num_bins; ++bin)
    if (bin == num_bins || below[bin] != below[bin - 1] + 1) run_ends.push_back(bin);
  for (Index first = 0; first < features->NumElements(); first += num_bins) {
    float *block = features->Data() + first;
    std::copy_n(block, num_bins, old.data());
    Index begin = 0;
    for (const Index end : run_ends) {
      const float *source = &old[below[begin]], *share = &fraction[begin];
      float *run = block + begin;
#pragma omp simd
      for (Index i = 0; i < end - begin; ++i)
        run[i] = (1 - share[i]) * source[i] + share[i] * source[i + 1];
      begin = end;
    }
  }
}

void ApplyGainAndTilt(const AugmentOptions &options, Index num_bins, RandomKey key,
                      Matrix *features) {
  const float gain = DrawSigned(options.gain, key, 0), tilt = DrawSigned(options.tilt, key, 1);
  const auto top = static_cast<float>(std::max<Index>(num_bins - 1, 1));
  std::vector<float> offsets(features->NumCols());
  for (Index bin = 0; bin < num_bins; ++bin)
    offsets[bin] = gain + tilt * (2 * static_cast<float>(bin) / top - 1);
  constexpr Index kNumRipples = 4;
  for (Index k = 0; options.ripple > 0 && k < kNumRipples; ++k) {
    const float height = DrawSigned(options.ripple, key, 2 + k);
    const float step = 3.14159265f * static_cast<float>(k + 2) / top;
    for (Index bin = 0; bin < num_bins; ++bin)
      offsets[bin] += height * std::cos(step * static_cast<float>(bin));
  }
  SubtractFromRows(offsets, features);
}

}  // namespace

void AugmentOptions::Register(OptionSet *options) {
  options->Register("time-stretch", &time_stretch,
                    "Lengthen or shorten the features by up to this share");
  options->Register("mel-warp", &mel_warp,
                    "Shift the middle of the spectrum by up to so many bins");
  options->Register("random-gain", &gain, "Add up to plus or minus this to all static features");
  options->Register("random-tilt", &tilt,
                    "Add a slope across the bins, reaching up to plus or minus this at the ends");
  options->Register("random-ripple", &ripple,
                    "Add four slow waves across the bins, each of up to this height");
  options->Register("spec-augment-probability", &spec_augment_probability,
                    "The chance of SpecAugment's time warp, and separately of its masks");
  options->Register("time-warp", &time_warp, "Move one frame by up to so many; 0 turns it off");
  options->Register("num-frequency-masks", &num_frequency_masks, "Frequency masks per utterance");
  options->Register("frequency-mask-bins", &frequency_mask_bins, "The widest frequency mask");
  options->Register("num-time-masks", &num_time_masks, "The most time masks per utterance");
  options->Register("time-mask-frames", &time_mask_frames, "Time masks are shorter than this");
  options->Register("time-mask-fraction", &time_mask_fraction,
                    "The largest share of an utterance that time masks cover");
}

void AugmentOptions::Check() const {
  CheckOptionRange("time-stretch", time_stretch, 0, 0.9);
  CheckOptionRange("mel-warp", mel_warp, 0, 1000);
  CheckOptionRange("random-gain", gain, 0, 100);
  CheckOptionRange("random-tilt", tilt, 0, 100);
  CheckOptionRange("random-ripple", ripple, 0, 100);
  CheckOptionRange("spec-augment-probability", spec_augment_probability, 0, 1);
  CheckOptionRange("time-warp", time_warp, 0, 100000);
  CheckOptionRange("num-frequency-masks", num_frequency_masks, 0, 1000);
  CheckOptionRange("frequency-mask-bins", frequency_mask_bins, 0, 100000);
  CheckOptionRange("num-time-masks", num_time_masks, 0, 1000);
  CheckOptionRange("time-mask-frames", time_mask_frames, 0, 100000);
  CheckOptionRange("time-mask-fraction", time_mask_fraction, 0, 1);
}

Index AugmentOptions::MaxFrames(Index num_frames) const {
  return StretchedLength(num_frames, time_stretch);
}

Matrix WarpFeatures(Matrix features, Index num_blocks, Index min_frames,
                    const AugmentOptions &options, RandomKey key) {
  options.Check();
  JEBENA_CHECK(num_blocks > 0 && features.NumCols() % num_blocks == 0);
  if (features.NumElements() == 0) return features;
  const Index num_bins = features.NumCols() / num_blocks;
  if (options.time_stretch > 0)
    features = StretchTime(features, options.time_stretch, min_frames, key.With("stretch"));
  if (options.mel_warp > 0 && num_bins > 2)
    WarpBins(options.mel_warp, num_bins, key.With("mel warp"), &features);
  if (options.gain > 0 || options.tilt > 0 || options.ripple > 0)
    ApplyGainAndTilt(options, num_bins, key.With("gain"), &features);

  const RandomKey chance = key.With("chance");
  if (options.time_warp > 0 && features.NumRows() > 2 * options.time_warp + 1 &&
      chance.Uniform(0) < options.spec_augment_probability)
    features = WarpTime(features, options.time_warp, key.With("time warp"));
  return features;
}

}  // namespace jebena
