#pragma once

#include "device/launch.h"
#include "model/zipformer/ops/whiten.h"

// What Whiten's halves for the CPU and for a GPU share.

namespace jebena {
namespace kernels {

// With a the mean diagonal entry of the covariances S and Z channels, metric = |S|^2 / (Z a^2), and
// its gradient is X M with M = 4 (S - metric a I) / (Z a^2).
struct Covariances {
  float *entries;  // [channels, group_size], or on a GPU [channels, channels].
  Index num_channels, group_size, stride;
  double *row_squares;  // [channels]
  float *factors;       // M = factors[0] (S - factors[1] I)

  JEBENA_INLINE float &Diagonal(Index c) const { return entries[c * stride + c % stride]; }
};

// One task. M is 0 where there is nothing to do.
struct MeasureWhiteness : Covariances {
  WhitenSettings settings;
  float *result;

  JEBENA_KERNEL(Index /*task*/) {
    const auto channels = static_cast<double>(num_channels);
    const double mean =
        lanes.Sum(num_channels, [&](Index c) { return double{Diagonal(c)}; }) / channels;
    const double per_square = 1 / (channels * (mean * mean + 1e-20));
    const double metric =
        per_square * lanes.Sum(num_channels, [&](Index c) { return row_squares[c]; });
    lanes.Once([&] {
      if (!(settings.skips_if_below_limit && result[0] != 0)) {
        result[0] = metric < settings.limit ? 1.0f : 0.0f;
        result[1] = static_cast<float>(metric);
      }
      factors[0] = result[0] != 0 ? 0.0f : static_cast<float>(4 * per_square);
      factors[1] = static_cast<float>(metric * mean);
    });
  }
};

}  // namespace kernels

// `g` is the gradient of x's channels.
void AddWhiteningPushOnGpu(const Channels &x, View g, const WhitenSettings &settings,
                           const Tensor &result);

}  // namespace jebena
