#pragma once

#include "tensor/tensor.h"

namespace jebena {

// x exp(log_scale) / sqrt(mean over channels of (x - bias)^2).  bias: [channels].  log_scale: [].
Tensor BiasNorm(const Tensor &x, const Tensor &bias, const Tensor &log_scale);

}  // namespace jebena
