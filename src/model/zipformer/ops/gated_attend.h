#pragma once

#include "nn/ops/attention_weights.h"

namespace jebena {

// The core of the nonlinear attention on a GPU: c Attend(weights, b tanh(a), 1 head), where
// projection is [a | b | c]. The gates also add and remove the products' padding, which saves a
// pass and a launch each time. It is not for streams, whose keys outnumber their queries.
Tensor GatedAttendOnGpu(const AttentionWeights &weights, const Tensor &projection);

}  // namespace jebena
