#pragma once

#include <optional>
#include <variant>

#include "model/zipformer/regularizers.h"
#include "model/zipformer/stack_frames.h"
#include "model/zipformer/zipformer_config.h"
#include "nn/layers/linear_layer.h"
#include "nn/ops/masks.h"

// The parts of a Zipformer layer, but for those of attention_modules.h. Each maps [frames, dim] to
// a branch of that shape, which the layer adds to its input. Balancers and whiteners live inside
// the parts that they regularise.

namespace jebena {

class FeedForward {
 public:
  // Given `result_balancer`, the result is balanced too.
  FeedForward(const Scope &scope, Index dim, Index hidden_dim,
              const std::optional<BalancerOptions> &result_balancer = {});
  DropoutSite HiddenDropout() const { return {dropout_site_, in_proj_.weight.Dim(0)}; }
  // `dropout` is the mask for HiddenDropout().
  Tensor operator()(const Tensor &x, const Tensor &dropout, const Context &context,
                    const Tensor &residual = {}) const;

 private:
  Site dropout_site_;
  LinearLayer in_proj_, out_proj_;
  Balancer hidden_balancer_;
  Whitener result_whitener_;
  std::optional<Balancer> result_balancer_;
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
  Tensor operator()(const Tensor &x, const StackFrames &frames, const Context &context,
                    const Tensor &residual = {}) const;

 private:
  using Depthwise = std::variant<Weights, ChunkCausalConvolution>;

  LinearLayer in_proj_;
  Depthwise depthwise_;
  LinearLayer out_proj_;
  Balancer gate_balancer_, depthwise_balancer_;
  Whitener depthwise_whitener_;
};

}  // namespace jebena
