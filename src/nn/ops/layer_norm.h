#pragma once

#include "device/row_function.h"
#include "tensor/tensor.h"

namespace jebena {

// weight (x - mean) / sqrt(variance + 1e-5) + bias, with the mean and the biased variance of each
// frame's channels.  weight, bias: [channels].
Tensor LayerNorm(const Tensor &x, const Tensor &weight, const Tensor &bias);
// The same for InferLinear, on the CPU.
RowFunction LayerNormRows(const Tensor &x, const Tensor &weight, const Tensor &bias);

}  // namespace jebena
