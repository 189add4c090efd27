#pragma once

#include "nn/ops/attention_weights.h"

// ComputeAttentionWeights, FlattenFirstHead and Attend on a CPU, where the weights are stored as
// panels, without the keys that a mask hides from a whole panel.
//
// The weights' gradient is never stored. It is the sum of dy values' over their uses, so Attend's
// backward pass leaves those factors with the weights, whose own multiplies them a panel at a time.

namespace jebena {

AttentionWeights ComputeWeightPanels(const Tensor &projection, const OffsetTable &table,
                                     const AttentionLayout &layout, const HeadSizes &sizes,
                                     bool penalise_large_scores, const Tensor &keys);

AttentionWeights FlattenWeightPanels(const AttentionWeights &weights);

Tensor AttendWithPanels(const AttentionWeights &weights, const Tensor &values, Index num_heads);

}  // namespace jebena
