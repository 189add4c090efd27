#include "model/zipformer/subsampling.h"

#include <algorithm>

#include "model/zipformer/ops/linear_of_swoosh.h"
#include "model/zipformer/ops/parameter_limits.h"
#include "nn/layers/linear_of_image.h"
#include "nn/ops/conv2d.h"
#include "nn/ops/depthwise_conv.h"
#include "nn/ops/masks.h"
#include "nn/ops/residual.h"
#include "nn/ops/utterance_groups.h"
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

// Of features. A group's images then take a few megabytes, and still give many threads work.
constexpr Index kFrontEndGroupFrames = 1024;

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

// The block's images are the largest tensors of a step, so a CPU keeps only its input for the
// backward pass. That costs the depthwise convolution and one of six products again.
Tensor ConvNext::operator()(const Tensor &input, const BalanceInParts &balance,
                            const Context &context) const {
  Tensor x = input, hidden;
  if (context.streams == nullptr) {
    hidden = Recompute(x, [depthwise = depthwise_](const Tensor &image) {
      return DepthwiseConv(image, depthwise.weight, depthwise.bias);
    });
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
  hidden = Recompute(hidden, expand_);
  balance(Channels::All(hidden));
  return AddBranch(x, LinearOfSwoosh(contract_, kSwooshL, std::move(hidden)),
                   KeepMask(context, site_, Ramp(0.2, 0.015, /*until=*/20000)));
}

void ConvNext::Regularize(const Tensor &result, const Context &context) const {
  output_balancer_(result, context);
  output_whitener_(result, context);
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

Tensor Subsampling::Convolve(const Tensor &features, const Context &context) const {
  std::vector<Weights> weights = convolutions_;
  if (context.training) {
    // The same as scaling the gradient of the first convolution's output, without a pass over it.
    constexpr float kGradientScale = 0.2f;
    weights[0].weight = ScaleParameterGradient(weights[0].weight, kGradientScale);
    weights[0].bias = ScaleParameterGradient(weights[0].bias, kGradientScale);
  }
  std::vector<BalanceInParts> balances;
  balances.reserve(balancers_.size() + 1);
  for (const Balancer &balancer : balancers_) balances.push_back(balancer.ForBatch(context));
  if (convnext_) balances.push_back(convnext_->BalanceHidden(context));

  const auto convolve = [&](const Tensor &group, const Context &group_context) {
    Tensor x = FeaturesToImage(group, num_input_channels_);
    for (Index i = 0; i < Size(weights); ++i) {
      x = Conv2d(x, weights[i].weight, weights[i].bias, kStages[i].strides);
      balances[i](Channels::All(x));
      x = SwooshR(std::move(x));
    }
    return convnext_ ? (*convnext_)(x, balances.back(), group_context) : x;
  };
  return InUtteranceGroups(features, context, kFrontEndGroupFrames, OutputFrames, convolve);
}

Tensor Subsampling::operator()(const Tensor &features, const Context &context) const {
  Tensor x = Convolve(features, context);
  if (convnext_) convnext_->Regularize(x, context);
  x = LinearOfImage(out_, x);
  out_whitener_(x, context);
  return ApplyMask(out_norm_(x, context), DrawDropoutMask(context, dropout_site_, x.NumCols()));
}

Index Subsampling::OutputFrames(Index frames) {
  for (const Stage &stage : kStages) frames = stage.strides.OutputFrames(frames);
  return frames;
}

}  // namespace jebena
