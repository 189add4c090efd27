#include "nn/layers/norm_layer.h"

#include "base/strings.h"
#include "nn/ops/layer_norm.h"

namespace jebena {

NormLayer::NormLayer(const Scope &scope, Index dim, NormKind kind)
    : weight_(scope.Parameter("weight", {dim}, {Init::kConstant, 1})),
      bias_(scope.Parameter("bias", {dim}, {Init::kConstant, 0})) {
  if (kind == NormKind::kBatch)
    running_ = {scope.Parameter("running_mean", {dim}, {Init::kConstant, 0}),
                scope.Parameter("running_var", {dim}, {Init::kConstant, 1})};
}

Tensor NormLayer::operator()(const Tensor &x, const Context &context) const {
  if (!running_.mean) return LayerNorm(x, weight_, bias_);
  const bool follows_batch = context.training && !running_.mean.IsConstant();
  if (follows_batch && !context.updates_statistics)
    return BatchNorm(x, weight_, bias_, {running_.mean.Clone(), running_.variance.Clone()}, true);
  return BatchNorm(x, weight_, bias_, running_, follows_batch);
}

RowFunction NormLayer::Rows(const Tensor &x) const {
  JEBENA_CHECK(!running_.mean);
  return LayerNormRows(x, weight_, bias_);
}

bool NormLayer::IsRunningStatistic(const std::string &name) {
  return EndsWith(name, ".running_mean") || EndsWith(name, ".running_var");
}

}  // namespace jebena
