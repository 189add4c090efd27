#pragma once

#include "tensor/tensor.h"

namespace jebena {

// Of a 3x3 convolution with no padding.
struct Conv2dStrides {
  Index time_stride, bin_stride;

  Index OutputFrames(Index frames) const { return frames < 3 ? 0 : (frames - 3) / time_stride + 1; }
  Index OutputBins(Index bins) const { return bins < 3 ? 0 : (bins - 3) / bin_stride + 1; }
};

// x: [frames, bins, inputs].  weight: [outputs, inputs, 3, 3].  Result: [frames', bins', outputs].
Tensor Conv2d(const Tensor &x, const Tensor &weight, const Tensor &bias,
              const Conv2dStrides &strides);

// Features [frames, channels x bins], as add-deltas orders them, as an image [frames, bins + 2,
// channels] with a bin of zeros on each side. Deltas are channels because a convolution across the
// seam would mix unrelated bins.
Tensor FeaturesToImage(const Tensor &features, Index num_channels);

}  // namespace jebena
