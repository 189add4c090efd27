#include "model/zipformer/subsampling.h"

#include <algorithm>

#include "model/zipformer/ops/parameter_limits.h"
#include "nn/ops/conv2d.h"
#include "nn/ops/depthwise_conv.h"
#include "nn/ops/linear.h"
#include "nn/ops/masks.h"
#include "nn/ops/residual.h"
#include "nn/ops/shape_ops.h"
#include "nn/stream_state.h"

namespace jebena {
namespace {

struct Stage {
  const char *name;  // Its place in icefall's nn.Sequential.
  Conv2dStrides strides;
  double max_abs;
};

constexpr Stage kStages[] = {{"conv.0", /*strides=*/{1, 1}, /*max_abs=*/1},
                             {"conv.4", /*strides=*/{2, 2}, /*max_abs=*/4},
                             {"conv.7", /*strides=*/{1, 2}, /*max_abs=*/4}};

Index OutputBins(Index bins) {
  bins += 2;  // FeaturesToImage pads them.
  for (const Stage &stage : kStages) bins = stage.strides.OutputBins(bins);
  return bins;
}

}  // namespace

ConvNext::ConvNext(const Scope &scope, Index num_channels)
    : site_(scope.GetSite()),
      depthwise_(scope / "depthwise_conv", {num_channels, 1, 2 * kReach + 1, 7}),
      expand_(scope / "pointwise_conv1", {3 * num_channels, num_channels, 1, 1}),
      contract_(scope / "pointwise_conv2", {num_channels, 3 * num_channels, 1, 1}, /*scale=*/0.01f),
      hidden_balancer_(scope / "hidden_balancer",
                       BalancerOptions().MinPositive(0.3).MaxPositive(1).MinAbs(0.75).MaxAbs(5)),
      output_balancer_(scope / "out_balancer",
                       BalancerOptions().MinPositive(0.4).MaxPositive(0.6).MinAbs(1).MaxAbs(6)),
      output_whitener_(scope / "out_whiten", /*limit=*/5) {}

Tensor ConvNext::operator()(const Tensor &input, const Context &context) const {
  Tensor x = input, hidden;
  if (context.streams == nullptr) {
    hidden = DepthwiseConv(x, depthwise_.weight, depthwise_.bias);
  } else {
    // The input reaches beyond each chunk, as far as the filter looks ahead.
    const Layout &windows = input.GetLayout();
    const Layout chunks =
        windows.Map([&](Index length) { return std::min(length, context.chunking.size); });
    const Tensor extended = context.streams->Extend(site_, input, kReach, chunks);
    x = WithoutCachedFrames(extended, windows, chunks);
    hidden = WithoutCachedFrames(DepthwiseConv(extended, depthwise_.weight, depthwise_.bias),
                                 windows, chunks);
  }
  hidden = expand_(hidden);
  hidden_balancer_(hidden, context);
  Tensor y = AddBranch(x, contract_(Recomputed{[=] { return SwooshL(hidden); }}),
                       DrawUtteranceMask(context, site_, Ramp(0.2, 0.015, /*until=*/20000)));
  output_balancer_(y, context);
  output_whitener_(y, context);
  return y;
}

Subsampling::Subsampling(const Scope &scope, const ZipformerConfig &config,
                         const EncoderInput &input)
    : num_input_channels_(input.num_channels),
      dropout_site_(scope.GetSite()),
      out_(scope / "out",
           {config.Stack(0).dim, config.embed_channels.back() * OutputBins(input.num_bins)}),
      out_whitener_(scope / "out_whiten", /*limit=*/Ramp(4, 8, /*until=*/20000),
                    /*strength=*/0.02f),
      out_norm_(scope / "out_norm", out_.weight.Dim(0)) {
  Index num_channels = num_input_channels_;
  for (const Stage &stage : kStages) {
    const Index num_outputs = config.embed_channels[convolutions_.size()];
    convolutions_.emplace_back(scope / stage.name, Shape{num_outputs, num_channels, 3, 3});
    balancers_.emplace_back(scope / stage.name / "balancer",
                            BalancerOptions().MaxAbs(stage.max_abs));
    num_channels = num_outputs;
  }
  if (config.convnext) convnext_.emplace(scope / "convnext", num_channels);
}

Tensor Subsampling::operator()(const Tensor &features, const Context &context) const {
  Tensor x = FeaturesToImage(features, num_input_channels_);
  for (Index i = 0; i < Size(convolutions_); ++i) {
    Weights conv = convolutions_[i];
    if (i == 0 && context.training) {
      // The same as scaling the gradient of the first convolution's output, without a pass over it.
      constexpr float kGradientScale = 0.2f;
      conv.weight = ScaleParameterGradient(conv.weight, kGradientScale);
      conv.bias = ScaleParameterGradient(conv.bias, kGradientScale);
    }
    x = Conv2d(x, conv.weight, conv.bias, kStages[i].strides);
    balancers_[i](x, context);
    x = SwooshR(x);
  }
  if (convnext_) x = (*convnext_)(x, context);

  // The stored weight reads a frame as [channels, bins], and ours are [bins, channels].
  const Index num_bins = x.Dim(1), num_channels = x.Dim(2);
  x = Linear(Reshape(x, {x.Dim(0), num_bins * num_channels}),
             TransposeEach(out_.weight, num_channels, num_bins), out_.bias);
  out_whitener_(x, context);
  return ApplyMask(out_norm_(x, context), DrawDropoutMask(context, dropout_site_, x.NumCols()));
}

Index Subsampling::OutputFrames(Index frames) {
  for (const Stage &stage : kStages) frames = stage.strides.OutputFrames(frames);
  return frames;
}

}  // namespace jebena
