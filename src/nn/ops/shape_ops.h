#pragma once

#include "tensor/tensor.h"

namespace jebena {

// The same elements under another shape, with no copy.
Tensor Reshape(const Tensor &x, const Shape &shape);

// Reads a float32 parameter as [matrices, num_rows, num_cols], and gives [matrices, num_cols,
// num_rows]. Weights are stored channels-first, as icefall's are, but activations are
// channels-last.
Tensor TransposeEach(const Tensor &weight, Index num_rows, Index num_cols);

// Cuts or extends x to `num_channels`. New channels are those of `fill` if it is given, else zero.
Tensor ResizeChannels(const Tensor &x, Index num_channels, const Tensor &fill = {});

}  // namespace jebena
