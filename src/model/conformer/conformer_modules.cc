#include "model/conformer/conformer_modules.h"

#include <cmath>

#include "nn/layers/relative_attention.h"
#include "nn/ops/activations.h"
#include "nn/ops/depthwise_conv.h"
#include "nn/ops/masks.h"

namespace jebena {
namespace {

constexpr Init kZeros{Init::kConstant, 0};

Init UniformWithin(double squared_bound) {
  return {Init::kUniform, static_cast<float>(std::sqrt(squared_bound))};
}

Init Glorot(Index num_rows, Index num_cols) { return UniformWithin(6.0 / (num_rows + num_cols)); }

Tensor GlorotMatrix(const Scope &scope, const std::string &name, Index num_rows, Index num_cols) {
  return scope.Parameter(name, {num_rows, num_cols}, Glorot(num_rows, num_cols));
}

}  // namespace

ConformerFeedForward::ConformerFeedForward(const Scope &scope, const ConformerConfig &config)
    : dropout_site_((scope / "2").GetSite()),
      expand_(scope / "0", {config.feedforward_dim, config.dim}),
      contract_(scope / "3", {config.dim, config.feedforward_dim}) {}

Tensor ConformerFeedForward::operator()(const ResidualBranch &branch) const {
  const ElementDropout dropout(branch.context, dropout_site_, branch.context.dropout);
  return branch.EndAfterSwish(branch.Begin(expand_), contract_, &dropout);
}

ConformerAttention::ConformerAttention(const Scope &scope, const ConformerConfig &config)
    : in_proj_(scope / "in_proj", {3 * config.dim, config.dim}, Glorot(3 * config.dim, config.dim),
               kZeros),
      out_proj_(scope / "out_proj", {config.dim, config.dim}, UniformWithin(1.0 / config.dim),
                kZeros),
      position_weight_(scope.Parameter("linear_pos.weight", {config.dim, config.dim},
                                       UniformWithin(1.0 / config.dim))),
      content_bias_(
          GlorotMatrix(scope, "pos_bias_u", config.num_heads, config.dim / config.num_heads)),
      position_bias_(
          GlorotMatrix(scope, "pos_bias_v", config.num_heads, config.dim / config.num_heads)) {}

Tensor ConformerAttention::operator()(const ResidualBranch &branch,
                                      const ConformerFrames &frames) const {
  const Tensor projection = branch.Begin(in_proj_);
  const Tensor attended =
      frames.offsets ? RelativeAttention(projection, content_bias_, position_bias_, frames.offsets,
                                         position_weight_, frames.layout)
                     : RelativeAttention(
                           projection, content_bias_, position_bias_,
                           kept_offsets_->For(frames.layout, position_weight_, &frames.sinusoids),
                           frames.layout);
  return branch.End(attended, out_proj_);
}

ConformerConvolution::ConformerConvolution(const Scope &scope, const ConformerConfig &config)
    : expand_(scope / "pointwise_conv1", {2 * config.dim, config.dim, 1}),
      depthwise_(scope / "depthwise_conv", {config.dim, 1, config.kernel_size}),
      norm_(scope / "norm", config.dim, config.norm),
      contract_(scope / "pointwise_conv2", {config.dim, config.dim, 1}) {}

Tensor ConformerConvolution::operator()(const ResidualBranch &branch) const {
  const Tensor both = branch.Begin(expand_);
  const Tensor mixed = GatedDepthwiseConv(both, depthwise_.weight, depthwise_.bias);
  return branch.EndAfterSwish(norm_(mixed, branch.context), contract_, /*dropout=*/nullptr);
}

}  // namespace jebena
