#pragma once

#include "base/matrix.h"
#include "base/random.h"

namespace jebena {

class OptionSet;

// Feature augmentation. The defaults are icefall's: SpecAugment (Park et al., 2019) and nothing
// else. Every amount is an upper bound, below which each utterance draws uniformly.
struct AugmentOptions {
  float time_stretch = 0;  // As a share of the duration, either way.
  float mel_warp = 0;      // Bins.
  float gain = 0;          // In the features' units, either way.
  float tilt = 0;          // Likewise, at the highest bin; the lowest gets the opposite.
  float ripple = 0;        // Likewise, for each of a few cosines across the bins.

  float spec_augment_probability = 0.9f;  // Of the time warp, and separately of the masks.
  int time_warp = 80;                     // Frames.
  int num_frequency_masks = 2;
  int frequency_mask_bins = 26;
  int num_time_masks = 10;
  int time_mask_frames = 100;
  float time_mask_fraction = 0.15f;  // Of the frames, for all time masks together.

  void Register(OptionSet *options);
  void Check() const;
  // The most rows that WarpFeatures makes of `num_frames`.
  Index MaxFrames(Index num_frames) const;
};

// Distorts one utterance, as a pure function of the key. It is meant to follow InputTransform,
// whose mean removal would undo gain and tilt. features: [frames, num_blocks * bins]. All blocks
// are warped alike, but gain, tilt and ripple, being constant in time, change only the first.
// Stretching never shortens the utterance to fewer than `min_frames`. MaskFeatures
// (feature_masks.h) follows it, on the device.
Matrix WarpFeatures(Matrix features, Index num_blocks, Index min_frames,
                    const AugmentOptions &options, RandomKey key);

}  // namespace jebena
