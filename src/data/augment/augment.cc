#include "data/augment/augment.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/option_range.h"
#include "base/option_set.h"
#include "data/augment/feature_warp.h"
#include "feat/moments.h"

namespace jebena {
namespace {

// In [-limit, limit).
float DrawSigned(float limit, RandomKey key, Index i) { return limit * (2 * key.Uniform(i) - 1); }

// Stretches `old_length` rows of `dim` values to `new_length`.
void ResampleRows(const float *source, Index old_length, Index dim, float *destination,
                  Index new_length) {
  for (Index t = 0; t < new_length; ++t) {
    const CubicTaps taps = CubicTaps::At(t, old_length, new_length);
#pragma omp simd
    for (Index c = 0; c < dim; ++c) destination[t * dim + c] = taps.Mix(source, dim, c);
  }
}

Index StretchedLength(Index num_frames, float stretch) {
  return std::llround(static_cast<double>(num_frames) * (1.0 + stretch));
}

Matrix StretchTime(const Matrix &features, Index new_length) {
  Matrix result(new_length, features.NumCols());
  ResampleRows(features.Data(), features.NumRows(), features.NumCols(), result.Data(), new_length);
  return result;
}

// Moves one frame, and stretches the parts on either side to suit.
Matrix WarpTime(const Matrix &features, Index from, Index to) {
  const Index length = features.NumRows(), dim = features.NumCols();
  Matrix result(length, dim);
  ResampleRows(features.Data(), from, dim, result.Data(), to);
  ResampleRows(features.Row(from), length - from, dim, result.Row(to), length - to);
  return result;
}

// One bin in the middle half takes its value from up to `limit` bins away, and the shift falls
// linearly to nothing at both ends. That resembles a vocal tract of another length.
void DrawBinWarp(float limit, Index num_bins, RandomKey key, FeatureWarp *warp) {
  const auto top = static_cast<float>(num_bins - 1);
  const float anchor = top * (0.25f + 0.5f * key.Uniform(0));
  const float shift = DrawSigned(std::min(limit, top / 4), key, 1);
  for (Index bin = 0; bin < num_bins; ++bin) {
    const auto place = static_cast<float>(bin);
    const float source = place + shift * std::min(place / anchor, (top - place) / (top - anchor));
    warp->below.push_back(std::clamp<Index>(static_cast<Index>(source), 0, num_bins - 2));
    warp->fractions.push_back(source - static_cast<float>(warp->below.back()));
  }
}

void WarpBins(const std::vector<Index> &below, const std::vector<float> &fraction,
              Matrix *features) {
  const Index num_bins = Size(below);
  std::vector<float> old(num_bins);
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

std::vector<float> DrawGainAndTilt(const AugmentOptions &options, Index num_bins, RandomKey key) {
  const float gain = DrawSigned(options.gain, key, 0), tilt = DrawSigned(options.tilt, key, 1);
  const auto top = static_cast<float>(std::max<Index>(num_bins - 1, 1));
  std::vector<float> offsets(num_bins);
  for (Index bin = 0; bin < num_bins; ++bin)
    offsets[bin] = gain + tilt * (2 * static_cast<float>(bin) / top - 1);
  constexpr Index kNumRipples = 4;
  for (Index k = 0; options.ripple > 0 && k < kNumRipples; ++k) {
    const float height = DrawSigned(options.ripple, key, 2 + k);
    const float step = 3.14159265f * static_cast<float>(k + 2) / top;
    for (Index bin = 0; bin < num_bins; ++bin)
      offsets[bin] += height * std::cos(step * static_cast<float>(bin));
  }
  return offsets;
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

FeatureWarp FeatureWarp::Draw(Index num_frames, Index num_bins, Index min_frames,
                              const AugmentOptions &options, RandomKey key) {
  options.Check();
  FeatureWarp warp{num_frames};
  if (num_frames * num_bins == 0) return warp;
  if (options.time_stretch > 0)
    warp.num_frames = std::max(
        StretchedLength(num_frames, DrawSigned(options.time_stretch, key.With("stretch"), 0)),
        std::clamp<Index>(min_frames, 1, num_frames));
  if (options.mel_warp > 0 && num_bins > 2)
    DrawBinWarp(options.mel_warp, num_bins, key.With("mel warp"), &warp);
  if (options.gain > 0 || options.tilt > 0 || options.ripple > 0)
    warp.offsets = DrawGainAndTilt(options, num_bins, key.With("gain"));

  const Index limit = options.time_warp;
  if (limit > 0 && warp.num_frames > 2 * limit + 1 &&
      key.With("chance").Uniform(0) < options.spec_augment_probability) {
    const RandomKey place = key.With("time warp");
    warp.from = limit + 1 + place.Below(warp.num_frames - 2 * limit - 1, 0);
    warp.to = warp.from - limit + place.Below(2 * limit + 1, 1);
  }
  return warp;
}

Matrix WarpFeatures(Matrix features, Index num_blocks, Index min_frames,
                    const AugmentOptions &options, RandomKey key) {
  JEBENA_CHECK(num_blocks > 0 && features.NumCols() % num_blocks == 0);
  FeatureWarp warp = FeatureWarp::Draw(features.NumRows(), features.NumCols() / num_blocks,
                                       min_frames, options, key);
  if (warp.num_frames != features.NumRows()) features = StretchTime(features, warp.num_frames);
  if (!warp.below.empty()) WarpBins(warp.below, warp.fractions, &features);
  if (!warp.offsets.empty()) {
    warp.offsets.resize(features.NumCols());
    SubtractFromRows(warp.offsets, &features);
  }
  if (warp.from != warp.to) features = WarpTime(features, warp.from, warp.to);
  return features;
}

}  // namespace jebena
