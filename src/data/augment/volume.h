#pragma once

#include <vector>

#include "base/random.h"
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
  VolumeChange(const FeatureConfig &config, float decibels);

  // frame: [config.Dim()].
  void Apply(float *frame) const;

 private:
  // By column: x becomes max(scale x + shift, floor).
  std::vector<float> scales_, shifts_, floors_;
};

}  // namespace jebena
