#include "model/zipformer/zipformer_modules.h"

#include <cmath>

#include "nn/ops/attend.h"
#include "nn/ops/copy_channels.h"
#include "nn/ops/depthwise_conv.h"
#include "nn/ops/masks.h"
#include "nn/stream_state.h"

namespace jebena {
namespace {

// Attention's values, which in a stream follow those of the left context.
Tensor WithLeftContext(const Tensor &values, Site site, const StackFrames &frames,
                       const Context &context) {
  return context.streams != nullptr ? context.streams->Extend(site, values, frames.left_frames)
                                    : values;
}

}  // namespace

AttentionWeightsModule::AttentionWeightsModule(const Scope &scope, const StackConfig &config,
                                               Index pos_dim)
    : sizes_{config.num_heads, config.query_head_dim, config.pos_head_dim},
      keys_site_(scope.GetSite()),
      omit_positions_site_((scope / "omit_positions").GetSite()),
      penalty_site_((scope / "penalty").GetSite()),
      in_proj_(scope / "in_proj",
               {config.num_heads * (2 * config.query_head_dim + config.pos_head_dim), config.dim},
               std::pow(static_cast<float>(config.query_head_dim), -0.25f)),
      position_weight_(
          scope.Parameter("linear_pos.weight", {config.num_heads * config.pos_head_dim, pos_dim},
                          {Init::kUniform, 0.05f / std::sqrt(static_cast<float>(pos_dim))})),
      key_balancer_(
          scope / "balance_keys",
          BalancerOptions().MinPositive(0.4).MaxPositive(0.6).MinAbs(0).Probability(0.025)),
      key_whitener_(scope / "whiten_keys", /*limit=*/Ramp(3, 6, /*until=*/20000),
                    /*strength=*/0.025f, config.num_heads) {}

AttentionWeights AttentionWeightsModule::operator()(const Tensor &x, const StackFrames &frames,
                                                    const Context &context) const {
  const Tensor projection = in_proj_(x);
  const Index key_dim = sizes_.num_heads * sizes_.query_dim;
  const Channels keys{projection, key_dim, key_dim};
  key_balancer_(keys, context);
  key_whitener_(keys, context);
  const bool omit_positions = context.Chance(omit_positions_site_, Ramp(0.5, 0, /*until=*/4000));
  const Tensor stream_keys = context.streams != nullptr
                                 ? WithLeftContext(CopyChannels(keys), keys_site_, frames, context)
                                 : Tensor();
  return ComputeAttentionWeights(projection, omit_positions ? Tensor() : frames.offsets,
                                 position_weight_, frames.layout, sizes_,
                                 context.Chance(penalty_site_, /*probability=*/0.1), stream_keys);
}

FeedForward::FeedForward(const Scope &scope, Index dim, Index hidden_dim,
                         const std::optional<BalancerOptions> &result_balancer)
    : dropout_site_(scope.GetSite()),
      in_proj_(scope / "in_proj", {hidden_dim, dim}),
      out_proj_(scope / "out_proj", {dim, hidden_dim}, /*scale=*/0.1f),
      hidden_balancer_(scope / "hidden_balancer",
                       BalancerOptions().MinPositive(0.3).MaxPositive(1).MinAbs(0.75).MaxAbs(5)),
      result_whitener_(scope / "out_whiten", /*limit=*/Ramp(7.5, 15, /*until=*/20000)) {
  if (result_balancer)
    result_balancer_.emplace(scope / "out_balancer", result_balancer->Probability(0.05));
}

Tensor FeedForward::operator()(const Tensor &x, const Context &context) const {
  const Tensor hidden = in_proj_(x);
  hidden_balancer_(hidden, context);
  const Tensor dropout = DrawDropoutMask(context, dropout_site_, hidden.NumCols());
  Tensor result = out_proj_(Recomputed{[=] { return SwooshL(hidden, dropout); }});
  result_whitener_(result, context);
  if (result_balancer_) (*result_balancer_)(result, context);
  return result;
}

SelfAttention::SelfAttention(const Scope &scope, const StackConfig &config)
    : site_(scope.GetSite()),
      in_proj_(scope / "in_proj", {config.num_heads * config.value_head_dim, config.dim}),
      out_proj_(scope / "out_proj", {config.dim, config.num_heads * config.value_head_dim},
                /*scale=*/0.05f),
      result_whitener_(scope / "whiten", /*limit=*/Ramp(7.5, 22.5, /*until=*/20000)) {}

Tensor SelfAttention::operator()(const Tensor &x, const AttentionWeights &weights,
                                 const StackFrames &frames, const Context &context) const {
  Tensor result = out_proj_(
      Attend(weights, WithLeftContext(in_proj_(x), site_, frames, context), weights.num_heads));
  result_whitener_(result, context);
  return result;
}

NonlinearAttention::NonlinearAttention(const Scope &scope, Index dim)
    : site_(scope.GetSite()),
      in_proj_(scope / "in_proj", {3 * (3 * dim / 4), dim}),
      out_proj_(scope / "out_proj", {dim, 3 * dim / 4}, /*scale=*/0.05f),
      gate_balancer_(scope / "balancer", BalancerOptions()
                                             .MinPositive(Ramp(0.25, 0.05, /*until=*/20000))
                                             .MaxPositive(Ramp(0.75, 0.95, /*until=*/20000))
                                             .MinAbs(0.5)
                                             .MaxAbs(5)),
      result_balancer_(scope / "out_balancer", BalancerOptions()
                                                   .MinPositive(0.3)
                                                   .MaxPositive(0.7)
                                                   .MinAbs(Ramp(0.004, 0.02, /*until=*/4000))
                                                   .Probability(0.05)),
      value_whitener_(scope / "whiten1", /*limit=*/Ramp(5, 10, /*until=*/20000)),
      result_whitener_(scope / "whiten2", /*limit=*/Ramp(5, 15, /*until=*/20000)) {}

Tensor NonlinearAttention::operator()(const Tensor &x, const AttentionWeights &weights,
                                      const StackFrames &frames, const Context &context) const {
  const Tensor projection = in_proj_(x);
  const Channels gate = Channels::Part(projection, 0, 3), value = Channels::Part(projection, 1, 3);
  gate_balancer_(gate, context);
  value_whitener_(value, context);
  const bool flatten = context.Chance(site_, Ramp(0.25, 0.025, /*until=*/4000));
  const Tensor attended =
      Attend(flatten ? FlattenFirstHead(weights) : weights,
             WithLeftContext(Gate(value, GateFunction::kTanh, gate), site_, frames, context), 1);
  Tensor result = out_proj_(
      Gate(Channels::All(attended), GateFunction::kIdentity, Channels::Part(projection, 2, 3)));
  result_whitener_(result, context);
  result_balancer_(result, context);
  return result;
}

ChunkCausalConvolution::ChunkCausalConvolution(const Scope &scope, const StackConfig &config)
    : site_(scope.GetSite()),
      past_(scope / "causal_conv", {config.dim, 1, config.kernel_size / 2 + 1}, /*scale=*/1.0f),
      inside_(scope / "chunkwise_conv", {config.dim, 1, config.kernel_size}),
      edge_scale_(scope.Parameter("chunkwise_conv_scale", {2, config.dim, config.kernel_size},
                                  {Init::kConstant, 0})) {}

Tensor ChunkCausalConvolution::operator()(const Tensor &x, const Chunks &chunks,
                                          const Context &context) const {
  const Index reach = past_.weight.Dim(2) - 1;
  const StreamBatch *streams = context.streams;
  Tensor past = CausalDepthwiseConv(streams != nullptr ? streams->Extend(site_, x, reach) : x,
                                    past_.weight, past_.bias);
  const bool continues = streams != nullptr && streams->HasBegun();
  if (continues) past = WithoutCachedFrames(past, x.GetLayout(), x.GetLayout());
  return AddWithEdgeGain(past, DepthwiseConvWithin(chunks.layout, x, inside_.weight, inside_.bias),
                         edge_scale_, chunks, continues);
}

ConvolutionModule::ConvolutionModule(const Scope &scope, const StackConfig &config)
    : in_proj_(scope / "in_proj", {2 * config.dim, config.dim}),
      depthwise_(config.causal ? Depthwise(ChunkCausalConvolution(scope / "depthwise_conv", config))
                               : Depthwise(Weights(scope / "depthwise_conv",
                                                   {config.dim, 1, config.kernel_size}))),
      out_proj_(scope / "out_proj", {config.dim, config.dim}, /*scale=*/0.05f),
      gate_balancer_(scope / "balancer1", BalancerOptions()
                                              .MinPositive(Ramp(0.05, 0.025, /*until=*/8000))
                                              .MaxPositive(1)
                                              .MinAbs(1.5)
                                              .MaxAbs(Ramp(5, 10, /*until=*/8000))),
      depthwise_balancer_(scope / "balancer2", BalancerOptions()
                                                   .MinPositive(Ramp(0.1, 0.05, /*until=*/8000))
                                                   .MaxPositive(1)
                                                   .MinAbs(Ramp(0.2, 0.5, /*until=*/20000))
                                                   .MaxAbs(10)),
      depthwise_whitener_(scope / "whiten", /*limit=*/Ramp(7.5, 15, /*until=*/20000)) {}

Tensor ConvolutionModule::operator()(const Tensor &x, const StackFrames &frames,
                                     const Context &context) const {
  const Tensor projection = in_proj_(x);
  const Channels value = Channels::Part(projection, 0, 2), gate = Channels::Part(projection, 1, 2);
  gate_balancer_(gate, context);
  Tensor mixed = Gate(value, GateFunction::kSigmoid, gate);
  if (const auto *centred = std::get_if<Weights>(&depthwise_)) {
    mixed = DepthwiseConv(mixed, centred->weight, centred->bias);
  } else {
    mixed = std::get<ChunkCausalConvolution>(depthwise_)(mixed, frames.chunks.value(), context);
  }
  depthwise_balancer_(mixed, context);
  depthwise_whitener_(mixed, context);
  return out_proj_(Recomputed{[=] { return SwooshR(mixed); }});
}

}  // namespace jebena
