#include "nn/layers/linear_layer.h"

#include <cmath>

#include "nn/ops/residual.h"

namespace jebena {

Weights::Weights(const Scope &scope, const Shape &shape, std::optional<float> scale) {
  const Index fan_in = NumElementsOf(Shape(shape.begin() + 1, shape.end()));
  const float bound = 1 / std::sqrt(static_cast<float>(fan_in));
  weight = scope.Parameter("weight", shape, {Init::kUniform, scale.value_or(1) * bound});
  bias = scope.Parameter("bias", {shape[0]}, {Init::kUniform, scale ? 0.1f * *scale : bound});
}

Weights::Weights(const Scope &scope, const Shape &shape, Init of_weight, Init of_bias)
    : weight(scope.Parameter("weight", shape, of_weight)),
      bias(scope.Parameter("bias", {shape[0]}, of_bias)) {}

Tensor LinearLayer::operator()(const Tensor &x) const {
  if (!adapter) return Linear(x, weight, bias);
  const Tensor frozen = Linear(x, weight, bias);
  return AddBranch(frozen, Linear(Linear(x, adapter->down), adapter->up));
}

}  // namespace jebena
