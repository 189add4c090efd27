#pragma once

#include <optional>

#include "nn/context.h"
#include "nn/ops/activations.h"
#include "nn/ops/linear.h"
#include "nn/parameters.h"

// Ops together with their parameters, under PyTorch's names.

namespace jebena {

// `weight` of the given shape, and `bias` of its first size. Both are uniform in +-1/sqrt(fan-in),
// or, given a `scale`, in +-scale/sqrt(fan-in) and +-0.1 scale.
struct Weights {
  Weights(const Scope &scope, const Shape &shape, std::optional<float> scale = {});

  Tensor weight, bias;
};

struct LinearLayer : Weights {
  using Weights::Weights;
  Tensor operator()(const Tensor &x) const { return Linear(x, weight, bias); }
};

}  // namespace jebena
