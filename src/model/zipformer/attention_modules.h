#pragma once

#include <memory>

#include "model/zipformer/regularizers.h"
#include "model/zipformer/stack_frames.h"
#include "model/zipformer/zipformer_config.h"
#include "nn/layers/linear_layer.h"
#include "nn/ops/attention_weights.h"

// Attention in a Zipformer layer: one part computes the weights, and the others apply them.

namespace jebena {

class AttentionWeightsModule {
 public:
  AttentionWeightsModule(const Scope &scope, const StackConfig &config, Index pos_dim);
  AttentionWeights operator()(const Tensor &x, const StackFrames &frames,
                              const Context &context) const;

 private:
  HeadSizes sizes_;
  Site keys_site_, omit_positions_site_, penalty_site_;
  LinearLayer in_proj_;
  Tensor position_weight_;
  Balancer key_balancer_;
  Whitener key_whitener_;
  std::shared_ptr<KeptOffsets> kept_offsets_ = std::make_shared<KeptOffsets>();
};

class SelfAttention {
 public:
  SelfAttention(const Scope &scope, const StackConfig &config);
  Tensor operator()(const Tensor &x, const AttentionWeights &weights, const StackFrames &frames,
                    const Context &context, const Tensor &residual = {}) const;

 private:
  Site site_;
  LinearLayer in_proj_, out_proj_;
  Whitener result_whitener_;
};

class NonlinearAttention {
 public:
  NonlinearAttention(const Scope &scope, Index dim);
  Tensor operator()(const Tensor &x, const AttentionWeights &weights, const StackFrames &frames,
                    const Context &context, const Tensor &residual = {}) const;

 private:
  Site site_;
  LinearLayer in_proj_, out_proj_;
  Balancer gate_balancer_, result_balancer_;
  Whitener value_whitener_, result_whitener_;
};

}  // namespace jebena
