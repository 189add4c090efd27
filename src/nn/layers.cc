#include "nn/layers.h"

#include <cmath>

#include "nn/balancer.h"
#include "nn/bias_norm.h"
#include "nn/masks.h"
#include "nn/parameter_limits.h"
#include "nn/residual.h"
#include "nn/whiten.h"
#include "tensor/tape.h"

namespace jebena {
namespace {

Tensor SometimesLimited(const Tensor &parameter, const Schedule &low, float high, Site site,
                        const Context &context) {
  return context.Chance(site, 0.6) ? LimitParameter(parameter, low.At(context.batch_count), high)
                                   : parameter;
}

}  // namespace

Weights::Weights(const Scope &scope, const Shape &shape, std::optional<float> scale) {
  const Index fan_in = NumElementsOf(Shape(shape.begin() + 1, shape.end()));
  const float bound = 1 / std::sqrt(static_cast<float>(fan_in));
  weight = scope.Parameter("weight", shape, {Init::kUniform, scale.value_or(1) * bound});
  bias = scope.Parameter("bias", {shape[0]}, {Init::kUniform, scale ? 0.1f * *scale : bound});
}

BiasNormLayer::BiasNormLayer(const Scope &scope, Index dim)
    : site_(scope.GetSite()),
      log_scale_(scope.Parameter("log_scale", {}, {Init::kConstant, 1})),
      bias_(scope.Parameter("bias", {dim}, {Init::kNormal, 1e-4f})) {}

Tensor BiasNormLayer::operator()(const Tensor &x, const Context &context) const {
  return BiasNorm(x, bias_, SometimesLimited(log_scale_, -1.5, 1.5f, site_, context));
}

BypassLayer::BypassLayer(const Scope &scope, Index dim, Schedule skip)
    : limit_site_((scope / "limit").GetSite()),
      skip_site_((scope / "skip").GetSite()),
      skip_(std::move(skip)),
      scale_(scope.Parameter("bypass_scale", {dim}, {Init::kConstant, 0.5f})) {}

Tensor BypassLayer::operator()(const Tensor &before, const Tensor &after,
                               const Context &context) const {
  const Tensor scale = SometimesLimited(scale_, {{0, 0.9}, {20000, 0.2}}, 1, limit_site_, context);
  return Bypass(before, after, scale, DrawUtteranceMask(context, skip_site_, skip_));
}

Balancer::Balancer(const Scope &scope, Limits limits, Schedule probability)
    : site_(scope.GetSite()), limits_(std::move(limits)), probability_(std::move(probability)) {}

void Balancer::operator()(const Channels &x, const Context &context) const {
  if (!context.Chance(site_, probability_)) return;
  const double now = context.batch_count;
  Balance(x, {limits_.min_positive.At(now), limits_.max_positive.At(now), limits_.min_abs.At(now),
              limits_.max_abs.At(now)});
}

Whitener::Whitener(const Scope &scope, Schedule limit, float strength, Index num_groups)
    : site_(scope.GetSite()),
      limit_(std::move(limit)),
      strength_(strength),
      num_groups_(num_groups),
      last_result_(scope.TrainingState({2})),
      known_result_(std::make_shared<Readback<float>>()) {}

// The device decides whether an idle Whiten rests, so the host need not wait for it. Where the last
// result has already arrived, the host spares it the work.
void Whitener::operator()(const Channels &x, const Context &context) const {
  if (!context.Chance(site_, 0.25) || !NeedsBackward({x.tensor.Grad()})) return;
  const bool rests_if_idle = !context.Chance(site_, 0.025);  // Both chances are the same draw.
  if (rests_if_idle && known_result_->HasArrived() && known_result_->Await() == std::vector{1.0f})
    return;
  Tape::Record([known = known_result_, result = last_result_] {
    *known = {result.GetDevice(), result.Data(), 1};
  });
  Whiten(x, {num_groups_, limit_.At(context.batch_count), strength_, rests_if_idle}, last_result_);
}

}  // namespace jebena
