#pragma once

#include "tensor/tensor.h"

// Both return the parameter's elements unchanged, and alter the gradient that passes back through.

namespace jebena {

// Reverses the gradient of each element that it would push further outside low..high.
Tensor LimitParameter(const Tensor &parameter, float low, float high);

Tensor ScaleParameterGradient(const Tensor &parameter, float scale);

}  // namespace jebena
