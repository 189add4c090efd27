#pragma once

#include <mutex>

#include "nn/ops/attention_weights.h"

// Transformer-XL's attention scores (Dai et al., 2019), which the Conformer uses:
//   S(i, j) = ((Q(i) + u).K(j) + (Q(i) + v).(position_weight e(i - j))) / sqrt(head size)
// The functions here bring them into the form that ComputeAttentionWeights takes.

namespace jebena {

// Like EncodeOffsets, but with sines and cosines of geometrically falling frequencies. In training
// it has context.dropout.
Tensor EncodeOffsetsAsSinusoids(const AttentionLayout &layout, Index dim, const Context &context,
                                Site site);

// The projection of those sinusoids by one constant weight. It does not depend on the audio, so it
// is kept from batch to batch. Threads may share one.
class ProjectedSinusoids {
 public:
  // `sinusoids` starts as no tensor. It lets the layers of one batch compute them only once.
  OffsetTable For(const AttentionLayout &layout, const Tensor &position_weight, Tensor *sinusoids);

 private:
  std::mutex mutex_;
  OffsetTable kept_{};
};

// [Q | K | anything] to [s (Q + u) | K | s (Q + v)], with s = 1 / sqrt(head size).
// projection: [frames, 3 dim].  u, v: [heads, head size].
Tensor BiasQueries(const Tensor &projection, const Tensor &u, const Tensor &v);

}  // namespace jebena
