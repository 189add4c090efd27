#pragma once

#include "nn/ops/attention_weights.h"
#include "nn/ops/gpu_attention/padded_heads.h"

namespace jebena {

// y(i, h) = sum over j of weights(h, i, j) values(j, h), where the channels of `values` are cut
// into `num_heads` parts, one for each of the first `num_heads` heads.
Tensor Attend(const AttentionWeights &weights, const Tensor &values, Index num_heads);

// The products within it on a GPU. The second adds to the weights' gradient, and gives the values'.
PaddedHeads AttendPadded(const AttentionWeights &weights, const PaddedHeads &values);
PaddedHeads AttendPaddedBackward(const AttentionWeights &weights, const PaddedHeads &values,
                                 const PaddedHeads &dy);

}  // namespace jebena
