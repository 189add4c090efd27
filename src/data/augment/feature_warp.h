#pragma once

#include <cmath>
#include <vector>

#include "data/augment/augment.h"
#include "device/vector_math.h"
#include "tensor/tensor.h"

namespace jebena {

// The draws of WarpFeatures for one utterance, in the order in which they apply.
struct FeatureWarp {
  Index num_frames = 0;  // After stretching.
  // Bin b takes its value from `fractions[b]` of the way from bin `below[b]` to the next. Empty if
  // no bin moves.
  std::vector<Index> below{};
  std::vector<float> fractions{};
  std::vector<float> offsets{};  // Subtracted from the first block's bins; or empty.
  Index from = 0, to = 0;        // The frame that the time warp moves; 0 if there is none.

  static FeatureWarp Draw(Index num_frames, Index num_bins, Index min_frames,
                          const AugmentOptions &options, RandomKey key);
};

// What WarpFeatures does, to within rounding, for a batch on any device.
// features, result: float32 [frames, num_blocks * bins], packed.
Tensor WarpBatch(Tensor features, Index num_blocks, const std::vector<FeatureWarp> &warps);

// The four rows that make row t when `old_length` rows are stretched to `new_length`. Each row is
// its interval's centre, and the weights are Keys' cubic convolution kernel with a = -3/4.
struct CubicTaps {
  Index rows[4];
  float weights[4];

  static JEBENA_INLINE CubicTaps At(Index t, Index old_length, Index new_length) {
    const double step = static_cast<double>(old_length) / static_cast<double>(new_length);
    const double position = (static_cast<double>(t) + 0.5) * step - 0.5;
    const Index first = static_cast<Index>(floor(position)) - 1;
    CubicTaps taps{};
    for (Index k = 0; k < 4; ++k) {
      const float d = fabsf(static_cast<float>(position - static_cast<double>(first + k)));
      taps.rows[k] = Min(Max(first + k, Index{0}), old_length - 1);
      taps.weights[k] =
          d <= 1 ? (1.25f * d - 2.25f) * d * d + 1 : -0.75f * (d - 1) * (d - 2) * (d - 2);
    }
    return taps;
  }

  // source: [old_length, dim].
  JEBENA_INLINE float Mix(const float *source, Index dim, Index c) const {
    return weights[0] * source[rows[0] * dim + c] + weights[1] * source[rows[1] * dim + c] +
           weights[2] * source[rows[2] * dim + c] + weights[3] * source[rows[3] * dim + c];
  }
};

}  // namespace jebena
