#pragma once

#include <vector>

#include "base/random.h"
#include "device/vector_math.h"
#include "feat/feature_config.h"

namespace jebena {

struct VolumeOptions {
  float probability = 0.5f;
  std::vector<float> decibels{-25, 5};  // The lowest and the highest gain.

  void Register(OptionSet *options);
  void Check() const;
  // One utterance's gain in decibels, which is 0 if it is left alone.
  float Draw(RandomKey key) const;
};

// Turns features into those of the same audio with a gain, so that stored features can change their
// volume too. Log energies shift, and stop at the floor of the logarithm. What lay on that floor
// stays there, and cepstra and deltas are treated as if nothing reached it.
class VolumeChange {
 public:
  struct Column {
    float scale, shift, floor;

    JEBENA_INLINE float Apply(float x) const {
      constexpr float kRounding = 0.01f;  // How far compression may move a value on the floor.
      const float changed = Max(scale * x + shift, floor);
      return x > floor + kRounding ? changed : x;
    }
  };

  VolumeChange(const FeatureConfig &config, float decibels);

  // frame: [config.Dim()].
  void Apply(float *frame) const;
  Column ColumnAt(Index c) const { return {scales_[c], shifts_[c], floors_[c]}; }

 private:
  // By column; apart, so that the loop vectorises.
  std::vector<float> scales_, shifts_, floors_;
};

}  // namespace jebena
