#pragma once

#include "nn/ops/attention_weights.h"

// The functions of attention_weights.h on a GPU, which stores a padded matrix for each utterance
// and head.

namespace jebena {

// `table` is none to leave the positional term out.
AttentionWeights ComputeWeightMatrices(const Tensor &projection, const OffsetTable &table,
                                       const AttentionLayout &layout, const HeadSizes &sizes,
                                       bool penalise_large_scores, const Tensor &keys);

AttentionWeights FlattenWeightMatrices(const AttentionWeights &weights);

}  // namespace jebena
