#include "model/conformer/conformer_modules.h"

#include <cmath>

#include "base/strings.h"
#include "nn/attend.h"
#include "nn/copy_channels.h"
#include "nn/depthwise_conv.h"
#include "nn/layer_norm.h"
#include "nn/linear.h"
#include "nn/masks.h"
#include "nn/relative_attention.h"
#include "nn/shape_ops.h"
#include "nn/wide_conv2d.h"

namespace jebena {
namespace {

constexpr Conv2dStrides kHalveBothAxes{2, 2};
constexpr Init kZeros{Init::kConstant, 0}, kOnes{Init::kConstant, 1};

Tensor UniformMatrix(const Scope &scope, const std::string &name, const Shape &shape,
                     double squared_bound) {
  return scope.Parameter(name, shape,
                         {Init::kUniform, static_cast<float>(std::sqrt(squared_bound))});
}

Tensor GlorotMatrix(const Scope &scope, const std::string &name, Index num_rows, Index num_cols) {
  return UniformMatrix(scope, name, {num_rows, num_cols}, 6.0 / (num_rows + num_cols));
}

Tensor ConvolveAndHalve(const Tensor &x, const Weights &conv) {
  constexpr Index kMostDirectChannels = 32;
  return x.NumCols() <= kMostDirectChannels ? Conv2d(x, conv.weight, conv.bias, kHalveBothAxes)
                                            : WideConv2d(x, conv.weight, conv.bias, kHalveBothAxes);
}

}  // namespace

NormLayer::NormLayer(const Scope &scope, Index dim, NormKind kind)
    : weight_(scope.Parameter("weight", {dim}, kOnes)),
      bias_(scope.Parameter("bias", {dim}, kZeros)) {
  if (kind == NormKind::kBatch)
    running_ = {scope.Parameter("running_mean", {dim}, kZeros),
                scope.Parameter("running_var", {dim}, kOnes)};
}

Tensor NormLayer::operator()(const Tensor &x, const Context &context) const {
  return running_.mean ? BatchNorm(x, weight_, bias_, running_, context.training)
                       : LayerNorm(x, weight_, bias_);
}

bool NormLayer::IsRunningStatistic(const std::string &name) {
  return EndsWith(name, ".running_mean") || EndsWith(name, ".running_var");
}

ConformerFrontEnd::ConformerFrontEnd(const Scope &scope, const NetworkConfig &config)
    : num_input_channels_(config.num_input_channels),
      first_(scope / "encoder_embed.conv.0",
             {config.architecture.conformer.embed_channels[0], num_input_channels_, 3, 3}),
      second_(scope / "encoder_embed.conv.2",
              {config.architecture.conformer.embed_channels[1], first_.weight.Dim(0), 3, 3}),
      out_(scope / "encoder_embed.out",
           {config.architecture.conformer.dim,
            second_.weight.Dim(0) *
                kHalveBothAxes.OutputBins(kHalveBothAxes.OutputBins(config.num_bins))}) {
  if (config.architecture.conformer.norm == NormKind::kBatch)
    feature_norm_.emplace(scope / "feat_batchnorm", config.InputDim(), NormKind::kBatch);
}

Tensor ConformerFrontEnd::operator()(const Tensor &features, const Context &context) const {
  // The image comes with a bin of padding on each side, which is cut off here.
  const Index num_frames = features.Dim(0), dim = features.NumCols();
  Tensor x = Reshape(FeaturesToImage(features, num_input_channels_),
                     {num_frames, dim + 2 * num_input_channels_});
  x = CopyChannels({x, num_input_channels_, dim});
  if (feature_norm_) x = (*feature_norm_)(x, context);
  x = Reshape(x, {num_frames, dim / num_input_channels_, num_input_channels_});
  x = Relu(ConvolveAndHalve(x, first_));
  x = Relu(ConvolveAndHalve(x, second_));
  // The stored weight has the channels outermost.
  return Linear(Reshape(x, {x.Dim(0), x.Dim(1) * x.Dim(2)}),
                TransposeEach(out_.weight, x.Dim(2), x.Dim(1)), out_.bias);
}

Index ConformerFrontEnd::OutputFrames(Index frames) {
  return kHalveBothAxes.OutputFrames(kHalveBothAxes.OutputFrames(frames));
}

ConformerFeedForward::ConformerFeedForward(const Scope &scope, const ConformerConfig &config)
    : dropout_site_((scope / "2").GetSite()),
      expand_(scope / "0", {config.feedforward_dim, config.dim}),
      contract_(scope / "3", {config.dim, config.feedforward_dim}) {}

Tensor ConformerFeedForward::operator()(const Tensor &x, const Context &context) const {
  const Tensor hidden = expand_(x);
  const ElementDropout dropout(context, dropout_site_, context.dropout);
  return contract_(Recomputed{[=] { return Swish(hidden, dropout); }});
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

Tensor ConformerAttention::operator()(const Tensor &x, const ConformerFrames &frames) const {
  const Index num_heads = content_bias_.Dim(0), head_size = content_bias_.Dim(1);
  const Tensor projection = Linear(x, in_weight_, in_bias_);
  const Tensor values = CopyChannels(Channels::Part(projection, 2, 3));
  const AttentionWeights weights = ComputeAttentionWeights(
      BiasQueries(projection, content_bias_, position_bias_), frames.offsets, position_weight_,
      frames.layout, {num_heads, head_size, head_size});
  return Linear(Attend(weights, values, num_heads), out_weight_, out_bias_);
}

ConformerConvolution::ConformerConvolution(const Scope &scope, const ConformerConfig &config)
    : expand_(scope / "pointwise_conv1", {2 * config.dim, config.dim, 1}),
      depthwise_(scope / "depthwise_conv", {config.dim, 1, config.kernel_size}),
      norm_(scope / "norm", config.dim, config.norm),
      contract_(scope / "pointwise_conv2", {config.dim, config.dim, 1}) {}

Tensor ConformerConvolution::operator()(const Tensor &x, const Context &context) const {
  const Tensor both = expand_(x);
  const Tensor gated =
      Gate(Channels::Part(both, 0, 2), GateFunction::kSigmoid, Channels::Part(both, 1, 2));
  return contract_(Swish(norm_(DepthwiseConv(gated, depthwise_.weight, depthwise_.bias), context)));
}

}  // namespace jebena
