#pragma once

#include "nn/ops/attention_weights.h"

namespace jebena {

// RelativeAttention (nn/layers/relative_attention.h) on a CPU. The weights exist for one panel of
// queries at a time, and the backward pass computes them again, so memory is linear in length.
Tensor FusedRelativeAttention(const Tensor &projection, const Tensor &u, const Tensor &v,
                              const OffsetTable &table, const AttentionLayout &layout);

}  // namespace jebena
