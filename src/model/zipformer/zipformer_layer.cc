#include "model/zipformer/zipformer_layer.h"

#include "nn/ops/masks.h"
#include "nn/ops/residual.h"

namespace jebena {

ZipformerLayer::ZipformerLayer(const Scope &scope, const StackConfig &config, Index pos_dim,
                               const Schedule &skip)
    : site_(scope.GetSite()),
      attention_weights_(scope / "self_attn_weights", config, pos_dim),
      feed_forward1_(scope / "feed_forward1", config.dim, 3 * config.feedforward_dim / 4),
      feed_forward2_(scope / "feed_forward2", config.dim, config.feedforward_dim,
                     BalancerOptions()
                         .MinPositive(0.3)
                         .MaxPositive(0.7)
                         .MinAbs(Ramp(0, 0.1, /*until=*/4000))
                         .MaxAbs(2)),
      feed_forward3_(scope / "feed_forward3", config.dim, 5 * config.feedforward_dim / 4,
                     BalancerOptions()
                         .MinPositive(0.3)
                         .MaxPositive(0.7)
                         .MinAbs(Ramp(0, 0.2, /*until=*/4000))
                         .MaxAbs(4)),
      nonlinear_attention_(scope / "nonlin_attention", config.dim),
      self_attention1_(scope / "self_attn1", config),
      self_attention2_(scope / "self_attn2", config),
      convolution1_(scope / "conv_module1", config),
      convolution2_(scope / "conv_module2", config),
      norm_(scope / "norm", config.dim),
      middle_bypass_(scope / "bypass_mid", config.dim),
      final_bypass_(scope / "bypass", config.dim, skip),
      norm_balancer_(scope / "balancer1",
                     BalancerOptions().MinPositive(0.45).MaxPositive(0.55).MaxAbs(4)),
      output_balancer_(scope / "balancer2",
                       BalancerOptions().MinPositive(0.45).MaxPositive(0.55).MinAbs(0.1).MaxAbs(4)),
      output_whitener_(scope / "whiten", /*limit=*/Ramp(4, 12, /*until=*/20000)) {
  // Nothing reads it, but icefall's checkpoints and parameter counts include it.
  scope.Parameter("bypass_scale", {config.dim}, {Init::kConstant, 0.5f});
}

Tensor ZipformerLayer::operator()(const Tensor &input, const StackFrames &frames,
                                  const Context &context) const {
  // In training, an utterance skips a branch at these rates, given as {batch count, rate}.
  const Schedule attention_and_conv_skip_rate{{0, 0.2}, {4000, 0.05}, {16000, 0}};
  const Schedule feed_forward_skip_rate{{0, 0.1}, {4000, 0.01}, {50000, 0}};
  const auto keep = [&](Site branch, const Schedule &skip_rate) {
    return KeepMask(context, site_ + branch, skip_rate);
  };
  const KeepMask keep_attention = keep(0, attention_and_conv_skip_rate);
  const auto dropout =
      DrawDropoutMasks(context, {feed_forward1_.HiddenDropout(), feed_forward2_.HiddenDropout(),
                                 feed_forward3_.HiddenDropout()});

  // x + module(x, ...). Outside training nothing masks or regularises a branch, so its last product
  // adds x itself.
  Tensor x = input;
  const auto add = [&](const KeepMask &kept, const auto &module, const auto &...arguments) {
    x = context.training ? AddBranch(x, module(x, arguments..., context), kept)
                         : module(x, arguments..., context, /*residual=*/x);
  };

  const AttentionWeights weights = attention_weights_(input, frames, context);  // Used three times.
  add({}, feed_forward1_, dropout[0]);
  add(keep_attention, nonlinear_attention_, weights, frames);
  add(keep_attention, self_attention1_, weights, frames);
  add(keep(1, attention_and_conv_skip_rate), convolution1_, frames);
  add(keep(2, feed_forward_skip_rate), feed_forward2_, dropout[1]);
  x = middle_bypass_(input, x, context);
  add(keep_attention, self_attention2_, weights, frames);
  add(keep(3, attention_and_conv_skip_rate), convolution2_, frames);
  add(keep(4, feed_forward_skip_rate), feed_forward3_, dropout[2]);
  norm_balancer_(x, context);
  x = final_bypass_(input, norm_(x, context), context);
  output_balancer_(x, context);
  output_whitener_(x, context);
  return x;
}

}  // namespace jebena
