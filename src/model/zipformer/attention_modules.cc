#include "model/zipformer/attention_modules.h"

#include <cmath>

#include "model/zipformer/ops/gated_attend.h"
#include "model/zipformer/ops/linear_of_swoosh.h"
#include "nn/ops/attend.h"
#include "nn/ops/copy_channels.h"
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
  if (position_weight_.IsConstant() && !context.training && x.GetDevice().IsHost()) {
    const OffsetTable table = kept_offsets_->For(frames.layout, [&](bool /*is_first*/) {
      return ProjectOffsets(frames.offsets, frames.layout.ZeroOffsetRow(), position_weight_);
    });
    return ComputeAttentionWeights(projection, table, frames.layout, sizes_, stream_keys);
  }
  return ComputeAttentionWeights(projection, omit_positions ? Tensor() : frames.offsets,
                                 position_weight_, frames.layout, sizes_,
                                 context.Chance(penalty_site_, /*probability=*/0.1), stream_keys);
}

SelfAttention::SelfAttention(const Scope &scope, const StackConfig &config)
    : site_(scope.GetSite()),
      in_proj_(scope / "in_proj", {config.num_heads * config.value_head_dim, config.dim}),
      out_proj_(scope / "out_proj", {config.dim, config.num_heads * config.value_head_dim},
                /*scale=*/0.05f),
      result_whitener_(scope / "whiten", /*limit=*/Ramp(7.5, 22.5, /*until=*/20000)) {}

Tensor SelfAttention::operator()(const Tensor &x, const AttentionWeights &weights,
                                 const StackFrames &frames, const Context &context,
                                 const Tensor &residual) const {
  Tensor result = LinearPlus(
      out_proj_,
      Attend(weights, WithLeftContext(in_proj_(x), site_, frames, context), weights.num_heads),
      residual);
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
                                      const StackFrames &frames, const Context &context,
                                      const Tensor &residual) const {
  const Tensor projection = in_proj_(x);
  const Channels gate = Channels::Part(projection, 0, 3), value = Channels::Part(projection, 1, 3);
  gate_balancer_(gate, context);
  value_whitener_(value, context);
  const bool flatten = context.Chance(site_, Ramp(0.25, 0.025, /*until=*/4000));
  const AttentionWeights head = flatten ? FlattenFirstHead(weights) : weights;
  Tensor gated;
  if (x.GetDevice().IsGpu() && context.streams == nullptr) {
    gated = GatedAttendOnGpu(head, projection);
  } else {
    const Tensor attended = Attend(
        head, WithLeftContext(Gate(value, GateFunction::kTanh, gate), site_, frames, context), 1);
    gated =
        Gate(Channels::All(attended), GateFunction::kIdentity, Channels::Part(projection, 2, 3));
  }
  Tensor result = LinearPlus(out_proj_, gated, residual);
  result_whitener_(result, context);
  result_balancer_(result, context);
  return result;
}

}  // namespace jebena
