#pragma once

#include "nn/ops/attention_weights.h"

namespace jebena {

// y(i, h) = sum over j of weights(h, i, j) values(j, h), where the channels of `values` are cut
// into `num_heads` parts, one for each of the first `num_heads` heads.
Tensor Attend(const AttentionWeights &weights, const Tensor &values, Index num_heads);

}  // namespace jebena
