#include "model/zipformer/norm_and_bypass.h"

#include <utility>

#include "model/zipformer/ops/bias_norm.h"
#include "model/zipformer/ops/parameter_limits.h"
#include "nn/ops/masks.h"
#include "nn/ops/residual.h"

namespace jebena {
namespace {

Tensor SometimesLimited(const Tensor &parameter, const Schedule &low, float high, Site site,
                        const Context &context) {
  return context.Chance(site, 0.6) ? LimitParameter(parameter, low.At(context.batch_count), high)
                                   : parameter;
}

}  // namespace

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

}  // namespace jebena
