#include "model/zipformer/norm_and_bypass.h"

#include <utility>

#include "model/zipformer/ops/bias_norm.h"
#include "model/zipformer/ops/parameter_limits.h"
#include "model/zipformer/regularizers.h"
#include "nn/ops/masks.h"
#include "nn/ops/residual.h"

namespace jebena {
namespace {

Tensor SometimesLimited(const Tensor &parameter, const Schedule &low, float high, Site site,
                        const Context &context) {
  constexpr double kProbability = 0.6;
  return context.Chance(site, kProbability)
             ? LimitParameter(parameter, low.At(context.batch_count), high)
             : parameter;
}

}  // namespace

BiasNormLayer::BiasNormLayer(const Scope &scope, Index dim)
    : site_(scope.GetSite()),
      log_scale_(scope.Parameter("log_scale", {}, {Init::kConstant, 1})),
      bias_(scope.Parameter("bias", {dim}, {Init::kNormal, 1e-4f})) {}

Tensor BiasNormLayer::operator()(const Tensor &x, const Context &context) const {
  return BiasNorm(x, bias_,
                  SometimesLimited(log_scale_, /*low=*/-1.5, /*high=*/1.5f, site_, context));
}

BypassLayer::BypassLayer(const Scope &scope, Index dim, Schedule skip)
    : limit_site_((scope / "limit").GetSite()),
      skip_site_((scope / "skip").GetSite()),
      skip_(std::move(skip)),
      scale_(scope.Parameter("bypass_scale", {dim}, {Init::kConstant, 0.5f})) {}

Tensor BypassLayer::operator()(const Tensor &before, const Tensor &after,
                               const Context &context) const {
  const Tensor scale = SometimesLimited(scale_, /*low=*/Ramp(0.9, 0.2, /*until=*/20000), /*high=*/1,
                                        limit_site_, context);
  return Bypass(before, after, scale, KeepMask(context, skip_site_, skip_));
}

}  // namespace jebena
