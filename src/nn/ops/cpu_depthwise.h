#pragma once

#include "nn/ops/row_sums.h"

// The depthwise convolution on a CPU. A filter's taps lie whole frames apart, often a power of two,
// and push each other out of the cache. Copying a strip of channels together first makes it over
// twice as fast as a plain kernel.

namespace jebena {

// Tap (i, j), for -before <= i <= after and |j| <= bin_reach, pairs (t, f) with (t + i, f + j).
struct DepthwiseGeometry {
  Boundaries boundaries;
  Index num_bins, num_channels, before, after, bin_reach;

  JEBENA_INLINE Index TimeTaps() const { return before + 1 + after; }
  JEBENA_INLINE Index BinTaps() const { return 2 * bin_reach + 1; }
  JEBENA_INLINE Index NumTaps() const { return TimeTaps() * BinTaps(); }
  // Offsets in elements: of a tap's weights from the centre tap's, and of a position.
  JEBENA_INLINE Index Tap(Index i, Index j) const { return (i * BinTaps() + j) * num_channels; }
  JEBENA_INLINE Index Centre() const { return Tap(before, bin_reach); }
  JEBENA_INLINE Index At(Index t, Index f) const { return (t * num_bins + f) * num_channels; }
};

// filter: [taps, channels].
void ConvolveDepthwiseOnCpu(const DepthwiseGeometry &shape, const RowBlocks &blocks, const float *x,
                            const float *filter, const float *bias, float *y);

// Gives dx, and each block's share of the filter's gradient: [blocks, taps, channels].
void ConvolveDepthwiseBackwardOnCpu(const DepthwiseGeometry &shape, const RowBlocks &blocks,
                                    const float *x, const float *filter, const float *dy, float *dx,
                                    float *partial_sums);

}  // namespace jebena
