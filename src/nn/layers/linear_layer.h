#pragma once

#include <optional>

#include "nn/context.h"
#include "nn/ops/activations.h"
#include "nn/ops/linear.h"
#include "nn/parameters.h"

// Ops together with their parameters, under PyTorch's names.

namespace jebena {

struct Weights {
  // `weight` of the given shape, and `bias` of its first size. Both are uniform in
  // +-1/sqrt(fan-in), or, given a `scale`, in +-scale/sqrt(fan-in) and +-0.1 scale.
  Weights(const Scope &scope, const Shape &shape, std::optional<float> scale = {});
  Weights(const Scope &scope, const Shape &shape, Init of_weight, Init of_bias);

  Tensor weight, bias;
};

// x (weight + up down)' + bias, where up and down are those of an adapter, if it has one.
struct LinearLayer : Weights {
  LinearLayer(const Scope &scope, const Shape &shape, std::optional<float> scale = {})
      : Weights(scope, shape, scale), adapter(scope.AdapterFor("weight", weight)) {}
  LinearLayer(const Scope &scope, const Shape &shape, Init of_weight, Init of_bias)
      : Weights(scope, shape, of_weight, of_bias), adapter(scope.AdapterFor("weight", weight)) {}

  Tensor operator()(const Tensor &x) const;

  std::optional<Adapter> adapter;
};

}  // namespace jebena
