#pragma once

#include "tensor/tensor.h"

namespace jebena {

// predicted: [frames, dim].  targets: float32, with the same frames; a row of zeros is no target.
// Result, float32 [utterances]: the sum over the other frames of mean_c (predicted - target)^2.
Tensor RegressionLoss(const Tensor &predicted, const Tensor &targets);

}  // namespace jebena
