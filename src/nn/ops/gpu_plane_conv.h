#pragma once

#include "nn/ops/conv2d.h"

namespace jebena {

// Conv2d of an image that has one channel and takes no gradient. As a matrix product its rows would
// be 9 long, which is too short and misaligned for the tensor cores.
Tensor ConvolvePlaneOnGpu(const Tensor &x, const Tensor &weight, const Tensor &bias,
                          const Conv2dStrides &strides);

}  // namespace jebena
