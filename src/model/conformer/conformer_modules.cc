#include "model/conformer/conformer_modules.h"

#include <cmath>

#include "nn/layers/relative_attention.h"
#include "nn/ops/activations.h"
#include "nn/ops/depthwise_conv.h"
#include "nn/ops/masks.h"

namespace jebena {
namespace {

constexpr Init kZeros{Init::kConstant, 0};

Tensor UniformMatrix(const Scope &scope, const std::string &name, const Shape &shape,
                     double squared_bound) {
  return scope.Parameter(name, shape,
                         {Init::kUniform, static_cast<float>(std::sqrt(squared_bound))});
}

Tensor GlorotMatrix(const Scope &scope, const std::string &name, Index num_rows, Index num_cols) {
  return UniformMatrix(scope, name, {num_rows, num_cols}, 6.0 / (num_rows + num_cols));
}

}  // namespace

ConformerFeedForward::ConformerFeedForward(const Scope &scope, const ConformerConfig &config)
    : dropout_site_((scope / "2").GetSite()),
      expand_(scope / "0", {config.feedforward_dim, config.dim}),
      contract_(scope / "3", {config.dim, config.feedforward_dim}) {}

Tensor ConformerFeedForward::operator()(const ResidualBranch &branch) const {
  const ElementDropout dropout(branch.context, dropout_site_, branch.context.dropout);
  return branch.EndAfterSwish(branch.Begin(expand_.weight, expand_.bias), contract_, &dropout);
}

ConformerAttention::ConformerAttention(const Scope &scope, const ConformerConfig &config)
    : in_weight_(GlorotMatrix(scope, "in_proj.weight", 3 * config.dim, config.dim)),
      in_bias_(scope.Parameter("in_proj.bias", {3 * config.dim}, kZeros)),
      out_weight_(
          UniformMatrix(scope, "out_proj.weight", {config.dim, config.dim}, 1.0 / config.dim)),
      out_bias_(scope.Parameter("out_proj.bias", {config.dim}, kZeros)),
      position_weight_(
          UniformMatrix(scope, "linear_pos.weight", {config.dim, config.dim}, 1.0 / config.dim)),
      content_bias_(
          GlorotMatrix(scope, "pos_bias_u", config.num_heads, config.dim / config.num_heads)),
      position_bias_(
          GlorotMatrix(scope, "pos_bias_v", config.num_heads, config.dim / config.num_heads)) {}

Tensor ConformerAttention::operator()(const ResidualBranch &branch,
                                      const ConformerFrames &frames) const {
  const Tensor projection = branch.Begin(in_weight_, in_bias_);
  const Tensor attended =
      frames.offsets ? RelativeAttention(projection, content_bias_, position_bias_, frames.offsets,
                                         position_weight_, frames.layout)
                     : RelativeAttention(
                           projection, content_bias_, position_bias_,
                           kept_offsets_->For(frames.layout, position_weight_, &frames.sinusoids),
                           frames.layout);
  return branch.End(attended, out_weight_, out_bias_);
}

ConformerConvolution::ConformerConvolution(const Scope &scope, const ConformerConfig &config)
    : expand_(scope / "pointwise_conv1", {2 * config.dim, config.dim, 1}),
      depthwise_(scope / "depthwise_conv", {config.dim, 1, config.kernel_size}),
      norm_(scope / "norm", config.dim, config.norm),
      contract_(scope / "pointwise_conv2", {config.dim, config.dim, 1}) {}

Tensor ConformerConvolution::operator()(const ResidualBranch &branch) const {
  const Tensor both = branch.Begin(expand_.weight, expand_.bias);
  const Tensor gated =
      Gate(Channels::Part(both, 0, 2), GateFunction::kSigmoid, Channels::Part(both, 1, 2));
  const Tensor mixed = DepthwiseConv(gated, depthwise_.weight, depthwise_.bias);
  return branch.EndAfterSwish(norm_(mixed, branch.context), contract_, /*dropout=*/nullptr);
}

}  // namespace jebena
