#pragma once

#include <optional>
#include <vector>

#include "feat/feature_config.h"

namespace jebena {

// Frames begin..end-1 of features.
struct Span {
  Index begin = 0, end = 0;

  Index Length() const { return end - begin; }
  Span Shifted(Index offset) const { return {begin + offset, end + offset}; }
  bool Contains(Index frame) const { return begin <= frame && frame < end; }
};

// Finds where nobody speaks, from the features alone. Speech rises and falls, so a frame is quiet
// if in every band it is near the lowest level of the surrounding seconds. That holds at any volume
// and under any steady noise. In music or babble there are no pauses. Where nothing stands well
// above the noise, speech may be hardly louder than it, and a finer test must agree.
class PauseFinder {
 public:
  // In features of unknown origin or without logarithms, it finds digital silence only.
  // A model that `withstands_noise` is given fainter sounds: it hears speech in them, and makes up
  // no words for the rest.
  explicit PauseFinder(const std::optional<FeatureConfig> &config, bool withstands_noise = false);

  double FramesPerSecond() const { return frames_per_second_; }
  Index Frames(double seconds) const;
  // How far on either side a frame's surroundings reach.
  Index Reach() const;
  // In order. features: [frames, dim], before the model's transform, from `first_frame` on.
  std::vector<Span> operator()(const Matrix &features, Index first_frame) const;
  // [frames, num_bands]: the level of each band in dB. No rows if the features do not tell.
  Matrix BandDecibels(const Matrix &features, Index num_bands) const;

 private:
  Span ColumnsOfBand(Index band, Index num_bands) const;
  void MarkSteadyFrames(const Matrix &features, std::vector<bool> *is_quiet) const;
  // For each frame, whether some band's power rises a little above its lowest nearby.
  std::vector<bool> FaintSounds(const Matrix &features) const;

  double frames_per_second_;
  Index first_bin_ = 0, num_bins_ = 0;
  double one_decibel_ = 0, faint_decibels_;
};

// The mean of the terms within `reach` of each value, which is itself a sum of `num_terms`.
std::vector<float> MovingMean(const std::vector<float> &values, Index reach, Index num_terms = 1);

// Whether the row equals one next to it, as those of digital silence do.
bool RepeatsNeighbour(const Matrix &features, Index row);
// The rows, less such ones at both ends.
Span WithoutDigitalSilence(const Matrix &features, Span rows);

}  // namespace jebena
