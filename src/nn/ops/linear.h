#pragma once

#include "tensor/tensor.h"

namespace jebena {

// x weight' + bias, along the last axis.  weight: [outputs, ...inputs].  bias: [outputs], or none.
Tensor Linear(const Tensor &x, const Tensor &weight, const Tensor &bias = {});

}  // namespace jebena
