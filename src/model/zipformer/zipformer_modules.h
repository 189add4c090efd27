#pragma once

#include <optional>
#include <variant>

#include "model/zipformer/ops/chunk_edges.h"
#include "model/zipformer/regularizers.h"
#include "model/zipformer/zipformer_config.h"
#include "nn/layers/linear_layer.h"
#include "nn/ops/attention_weights.h"

// The parts of a Zipformer layer. Each maps [frames, dim] to a branch of that shape, which the
// layer adds to its input. Balancers and whiteners live inside the parts that they regularise.

namespace jebena {

// What the layers of a stack share in one pass.
struct StackFrames {
  AttentionLayout layout;
  Tensor offsets;                  // From EncodeOffsets.
  std::optional<Chunks> chunks{};  // In a causal model.
  Index left_frames = 0;           // Those before a chunk that a stream keeps for attention.
};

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
};

class FeedForward {
 public:
  // Given `result_balancer`, the result is balanced too.
  FeedForward(const Scope &scope, Index dim, Index hidden_dim,
              const std::optional<BalancerOptions> &result_balancer = {});
  Tensor operator()(const Tensor &x, const Context &context) const;

 private:
  Site dropout_site_;
  LinearLayer in_proj_, out_proj_;
  Balancer hidden_balancer_;
  Whitener result_whitener_;
  std::optional<Balancer> result_balancer_;
};

class SelfAttention {
 public:
  SelfAttention(const Scope &scope, const StackConfig &config);
  Tensor operator()(const Tensor &x, const AttentionWeights &weights, const StackFrames &frames,
                    const Context &context) const;

 private:
  Site site_;
  LinearLayer in_proj_, out_proj_;
  Whitener result_whitener_;
};

class NonlinearAttention {
 public:
  NonlinearAttention(const Scope &scope, Index dim);
  Tensor operator()(const Tensor &x, const AttentionWeights &weights, const StackFrames &frames,
                    const Context &context) const;

 private:
  Site site_;
  LinearLayer in_proj_, out_proj_;
  Balancer gate_balancer_, result_balancer_;
  Whitener value_whitener_, result_whitener_;
};

// The depthwise convolution of a causal model: the sum of a filter over the past, and a centred one
// that sees only the frame's own chunk and has a learnt gain near the chunk's edges.
class ChunkCausalConvolution {
 public:
  ChunkCausalConvolution(const Scope &scope, const StackConfig &config);
  Tensor operator()(const Tensor &x, const Chunks &chunks, const Context &context) const;

 private:
  Site site_;
  Weights past_, inside_;
  Tensor edge_scale_;
};

class ConvolutionModule {
 public:
  ConvolutionModule(const Scope &scope, const StackConfig &config);
  Tensor operator()(const Tensor &x, const StackFrames &frames, const Context &context) const;

 private:
  using Depthwise = std::variant<Weights, ChunkCausalConvolution>;

  LinearLayer in_proj_;
  Depthwise depthwise_;
  LinearLayer out_proj_;
  Balancer gate_balancer_, depthwise_balancer_;
  Whitener depthwise_whitener_;
};

}  // namespace jebena
