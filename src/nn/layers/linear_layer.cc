#include "nn/layers/linear_layer.h"

#include <cmath>

namespace jebena {

Weights::Weights(const Scope &scope, const Shape &shape, std::optional<float> scale) {
  const Index fan_in = NumElementsOf(Shape(shape.begin() + 1, shape.end()));
  const float bound = 1 / std::sqrt(static_cast<float>(fan_in));
  weight = scope.Parameter("weight", shape, {Init::kUniform, scale.value_or(1) * bound});
  bias = scope.Parameter("bias", {shape[0]}, {Init::kUniform, scale ? 0.1f * *scale : bound});
}

}  // namespace jebena
