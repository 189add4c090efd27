#include "recognizer/pauses.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>

namespace jebena {
namespace {

constexpr Index kNumBands = 4;
constexpr double kSteadyDecibels = 8;  // Steady noise stays within about 6 of its lowest level.
// In seconds. A stop consonant's closure is shorter than a pause, and a syllable longer than a
// click.
constexpr double kReach = 1.5, kSmoothing = 0.03, kShortestPause = 0.15, kLongestClick = 0.1;

// The mean of some columns over the frames within `reach` of each.
std::vector<float> BandLevels(const Matrix &features, Span columns, Index reach) {
  const Index num_frames = features.NumRows();
  std::vector<double> sums(num_frames + 1);
  for (Index t = 0; t < num_frames; ++t)
    sums[t + 1] = sums[t] + std::accumulate(features.Row(t) + columns.begin,
                                            features.Row(t) + columns.end, 0.0f);
  std::vector<float> levels(num_frames);
  for (Index t = 0; t < num_frames; ++t) {
    const Span near{std::max<Index>(t - reach, 0), std::min(t + reach + 1, num_frames)};
    levels[t] = (sums[near.end] - sums[near.begin]) / (near.Length() * columns.Length());
  }
  return levels;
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

}  // namespace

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

PauseFinder::PauseFinder(const std::optional<FeatureConfig> &config)
    : frames_per_second_(config.value_or(FeatureConfig()).FramesPerSecond()) {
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

void PauseFinder::MarkSteadyFrames(const Matrix &features, std::vector<bool> *is_quiet) const {
  is_quiet->assign(features.NumRows(), num_bins_ > 0);
  const auto steady_range = static_cast<float>(kSteadyDecibels * one_decibel_);
  const Index num_bands = std::min(kNumBands, num_bins_);
  for (Index band = 0; band < num_bands; ++band) {
    const std::vector<float> levels =
        BandLevels(features, ColumnsOfBand(band, num_bands), Frames(kSmoothing));
    const std::vector<float> lowest = LowestNearby(levels, Reach());
    for (Index t = 0; t < Size(levels); ++t) {
      if (levels[t] > lowest[t] + steady_range) (*is_quiet)[t] = false;
    }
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
