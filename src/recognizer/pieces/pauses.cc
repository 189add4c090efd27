#include "recognizer/pieces/pauses.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <functional>
#include <numeric>

namespace jebena {
namespace {

constexpr Index kNumBands = 4;
constexpr double kSteadyDecibels = 8;  // Steady noise stays within about 6 of its lowest level.
// In seconds. A stop consonant's closure is shorter than a pause, and a syllable longer than a
// click.
constexpr double kReach = 1.5, kSmoothing = 0.03, kShortestPause = 0.15, kLongestClick = 0.1;
// Speech that peaks this far above the noise is found by the test above. Fainter speech takes
// narrower bands and a longer mean, in which white noise stays within 3 dB of its lowest level.
constexpr double kClearDecibels = 25, kFaintSmoothing = 0.12;
constexpr Index kNumFaintBands = 8;

// The mean of some columns over the frames within `reach` of each.
std::vector<float> BandLevels(const Matrix &features, Span columns, Index reach) {
  std::vector<float> sums(features.NumRows());
  for (Index t = 0; t < Size(sums); ++t)
    sums[t] = std::accumulate(features.Row(t) + columns.begin, features.Row(t) + columns.end, 0.0f);
  return MovingMean(sums, reach, columns.Length());
}

std::vector<float> LowestNearby(const std::vector<float> &levels, Index reach) {
  std::vector<float> lowest(levels.size());
  std::deque<Index> rising;  // The frames in the window that nothing later undercuts.
  for (Index t = 0, next = 0; t < Size(levels); ++t) {
    for (; next <= t + reach && next < Size(levels); ++next) {
      while (!rising.empty() && levels[rising.back()] >= levels[next]) rising.pop_back();
      rising.push_back(next);
    }
    if (rising.front() < t - reach) rising.pop_front();
    lowest[t] = levels[rising.front()];
  }
  return lowest;
}

std::vector<float> HighestNearby(std::vector<float> levels, Index reach) {
  std::transform(levels.begin(), levels.end(), levels.begin(), std::negate<>());
  levels = LowestNearby(levels, reach);
  std::transform(levels.begin(), levels.end(), levels.begin(), std::negate<>());
  return levels;
}

// The logarithm of the mean of exp(feature), over some columns and the `width` frames nearest to
// each. Unlike a mean of logarithms, it follows the harmonics that stand above the noise.
std::vector<float> BandPowers(const Matrix &features, Span columns, Index width) {
  const Index num_frames = features.NumRows();
  std::vector<double> powers(num_frames);
  for (Index t = 0; t < num_frames; ++t)
    for (Index c = columns.begin; c < columns.end; ++c) powers[t] += std::exp(features(t, c));
  width = std::min(width, num_frames);
  std::vector<float> levels(num_frames);
  for (Index t = 0; t < num_frames; ++t) {
    const auto first = powers.begin() + std::clamp<Index>(t - width / 2, 0, num_frames - width);
    levels[t] = static_cast<float>(std::log(std::accumulate(first, first + width, 0.0)));
  }
  return levels;
}

}  // namespace

std::vector<float> MovingMean(const std::vector<float> &values, Index reach, Index num_terms) {
  std::vector<double> sums(values.size() + 1);
  for (Index t = 0; t < Size(values); ++t) sums[t + 1] = sums[t] + values[t];
  std::vector<float> means(values.size());
  for (Index t = 0; t < Size(values); ++t) {
    const Span near{std::max<Index>(t - reach, 0), std::min(t + reach + 1, Size(values))};
    means[t] =
        static_cast<float>((sums[near.end] - sums[near.begin]) / (near.Length() * num_terms));
  }
  return means;
}

bool RepeatsNeighbour(const Matrix &features, Index row) {
  const auto repeats = [&](Index t) {
    return t > 0 && t < features.NumRows() &&
           std::equal(features.Row(t - 1), features.Row(t), features.Row(t));
  };
  return repeats(row) || repeats(row + 1);
}

Span WithoutDigitalSilence(const Matrix &features, Span rows) {
  while (rows.Length() > 0 && RepeatsNeighbour(features, rows.begin)) ++rows.begin;
  while (rows.Length() > 0 && RepeatsNeighbour(features, rows.end - 1)) --rows.end;
  return rows;
}

PauseFinder::PauseFinder(const std::optional<FeatureConfig> &config, bool withstands_noise)
    : frames_per_second_(config.value_or(FeatureConfig()).FramesPerSecond()),
      faint_decibels_(withstands_noise ? 3 : 4) {
  if (!config || !config->fbank.use_log_fbank) return;
  first_bin_ = config->fbank.FirstMelColumn();
  num_bins_ = config->fbank.mel.num_bins;
  one_decibel_ = std::log(10) / (config->fbank.use_power ? 10 : 20);
}

Index PauseFinder::Frames(double seconds) const {
  return std::max<Index>(std::llround(seconds * frames_per_second_), 1);
}

Index PauseFinder::Reach() const { return Frames(kReach); }

Span PauseFinder::ColumnsOfBand(Index band, Index num_bands) const {
  return {first_bin_ + band * num_bins_ / num_bands,
          first_bin_ + (band + 1) * num_bins_ / num_bands};
}

Matrix PauseFinder::BandDecibels(const Matrix &features, Index num_bands) const {
  Matrix decibels(num_bins_ < num_bands ? 0 : features.NumRows(), num_bands);
  for (Index band = 0; band < num_bands && decibels.NumRows() > 0; ++band) {
    const std::vector<float> levels = BandLevels(features, ColumnsOfBand(band, num_bands), 0);
    for (Index t = 0; t < Size(levels); ++t)
      decibels(t, band) = static_cast<float>(levels[t] / one_decibel_);
  }
  return decibels;
}

std::vector<bool> PauseFinder::FaintSounds(const Matrix &features) const {
  std::vector<bool> has_sound(features.NumRows());
  const Index num_bands = std::min(kNumFaintBands, num_bins_);
  for (Index band = 0; band < num_bands; ++band) {
    const std::vector<float> levels =
        BandPowers(features, ColumnsOfBand(band, num_bands), 2 * Frames(kFaintSmoothing) + 1);
    const std::vector<float> lowest = LowestNearby(levels, Reach());
    for (Index t = 0; t < Size(levels); ++t) {
      if (levels[t] > lowest[t] + faint_decibels_ * one_decibel_) has_sound[t] = true;
    }
  }
  return has_sound;
}

void PauseFinder::MarkSteadyFrames(const Matrix &features, std::vector<bool> *is_quiet) const {
  is_quiet->assign(features.NumRows(), num_bins_ > 0);
  const auto steady_range = static_cast<float>(kSteadyDecibels * one_decibel_);
  const Index num_bands = std::min(kNumBands, num_bins_);
  std::vector<bool> is_clear(features.NumRows());
  for (Index band = 0; band < num_bands; ++band) {
    const std::vector<float> levels =
        BandLevels(features, ColumnsOfBand(band, num_bands), Frames(kSmoothing));
    const std::vector<float> lowest = LowestNearby(levels, Reach());
    const std::vector<float> highest = HighestNearby(levels, Reach());
    for (Index t = 0; t < Size(levels); ++t) {
      if (levels[t] > lowest[t] + steady_range) (*is_quiet)[t] = false;
      if (highest[t] > lowest[t] + kClearDecibels * one_decibel_) is_clear[t] = true;
    }
  }
  if (std::find(is_clear.begin(), is_clear.end(), false) == is_clear.end()) return;
  const std::vector<bool> has_sound = FaintSounds(features);
  for (Index t = 0; t < Size(has_sound); ++t) {
    if (has_sound[t] && !is_clear[t]) (*is_quiet)[t] = false;
  }
}

std::vector<Span> PauseFinder::operator()(const Matrix &features, Index first_frame) const {
  std::vector<bool> is_quiet;
  MarkSteadyFrames(features, &is_quiet);
  const Index num_frames = features.NumRows();
  std::vector<Span> pauses;
  for (Index begin = 0, end = 0; begin < num_frames; begin = ++end) {
    while (end < num_frames && (is_quiet[end] || RepeatsNeighbour(features, end))) ++end;
    if (end - begin < Frames(kShortestPause)) continue;
    if (!pauses.empty() && begin - pauses.back().end <= Frames(kLongestClick))
      pauses.back().end = end;
    else
      pauses.push_back({begin, end});
  }
  for (Span &pause : pauses) pause = pause.Shifted(first_frame);
  return pauses;
}

}  // namespace jebena
