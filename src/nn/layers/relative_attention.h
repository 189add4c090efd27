#pragma once

#include "nn/ops/attention_weights.h"

// Transformer-XL's attention scores (Dai et al., 2019), which the Conformer uses:
//   S(i, j) = ((Q(i) + u).K(j) + (Q(i) + v).(position_weight e(i - j))) / sqrt(head size)

namespace jebena {

// Like EncodeOffsets, but with sines and cosines of geometrically falling frequencies. In training
// it has context.dropout.
Tensor EncodeOffsetsAsSinusoids(const AttentionLayout &layout, Index dim, const Context &context,
                                Site site);

// The projection of those sinusoids by one constant weight, kept from batch to batch.
class ProjectedSinusoids {
 public:
  // `sinusoids` starts as no tensor. It lets the layers of one batch compute them only once.
  OffsetTable For(const AttentionLayout &layout, const Tensor &position_weight, Tensor *sinusoids);

 private:
  KeptOffsets kept_;
};

// y(i) = sum over j of softmax(S(i, j)) V(j), for each head. Its memory is linear in length on a
// CPU, and goes with the square on a GPU.
// projection: [frames, Q | K | V].  u, v: [heads, head size].  offsets: from
// EncodeOffsetsAsSinusoids.  position_weight: [dim, dim].
Tensor RelativeAttention(const Tensor &projection, const Tensor &u, const Tensor &v,
                         const Tensor &offsets, const Tensor &position_weight,
                         const AttentionLayout &layout);
// The same for inference, with the offsets projected already.
Tensor RelativeAttention(const Tensor &projection, const Tensor &u, const Tensor &v,
                         const OffsetTable &table, const AttentionLayout &layout);

// [Q | K | anything] to [s (Q + u) | K | s (Q + v)], with s = 1 / sqrt(head size).
// That is the form that ComputeAttentionWeights takes.
Tensor BiasQueries(const Tensor &projection, const Tensor &u, const Tensor &v);

}  // namespace jebena
