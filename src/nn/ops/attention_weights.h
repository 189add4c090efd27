#pragma once

#include <memory>

#include "nn/context.h"
#include "nn/ops/offset_table.h"

namespace jebena {

struct WeightUses;

// For each utterance and head, a [queries, keys] matrix whose rows sum to 1. Only Attend reads
// them: a GPU stores them as the layout says, and a CPU as cpu_attention/stored_weights.h does.
struct AttentionWeights {
  Tensor values;
  AttentionLayout layout;
  Index num_heads;
  std::shared_ptr<WeightUses> uses{};  // On a CPU, in the place of the values' gradient.

  // On a GPU, with its padding.
  MatrixRef Head(Index utterance, Index head) const {
    return layout.Head(values, num_heads, utterance, head);
  }
};

struct HeadSizes {
  Index num_heads, query_dim, position_dim;
};

// Zipformer's compact encoding e(r) of each offset r = key - query that the layout can have, from
// 1 - (longest utterance) upwards, as float32 [offsets, dim]. In training it has dropout.
Tensor EncodeOffsets(const AttentionLayout &layout, Index dim, const Context &context, Site site);

constexpr float kLargeScore = 25, kScorePenalty = 1e-4f;

// softmax over j of  Q(i, h).K(j, h) + P(i, h).(position_weight e(j - i))(h).
// projection: [frames, Q | K | P], each block cut into heads.  offsets: from EncodeOffsets, or none
// to leave the second term out.  position_weight: [heads x position_dim, dim].
// With `penalise_large_scores`, a score beyond +-kLargeScore gets kScorePenalty times its sign
// added to its gradient. `keys`, [the layout's keys, K], replaces the K of a stream's chunk; then
// there is no gradient.
AttentionWeights ComputeAttentionWeights(const Tensor &projection, const Tensor &offsets,
                                         const Tensor &position_weight,
                                         const AttentionLayout &layout, const HeadSizes &sizes,
                                         bool penalise_large_scores = false,
                                         const Tensor &keys = {});

// The same for inference, with the offsets projected already.
AttentionWeights ComputeAttentionWeights(const Tensor &projection, const OffsetTable &table,
                                         const AttentionLayout &layout, const HeadSizes &sizes,
                                         const Tensor &keys = {});

// The first head alone, with each row spread evenly over its non-zero entries. It takes no
// gradient.
AttentionWeights FlattenFirstHead(const AttentionWeights &weights);

}  // namespace jebena
