#pragma once

#include "nn/ops/conv2d.h"

namespace jebena {

// The same as Conv2d, but as a matrix product over copies of the 3x3 patches. With hundreds of
// input channels that is faster, and Conv2d's partial sums of the filter's gradient would not fit.
Tensor WideConv2d(const Tensor &x, const Tensor &weight, const Tensor &bias,
                  const Conv2dStrides &strides);

}  // namespace jebena
