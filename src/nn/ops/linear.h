#pragma once

#include "tensor/tensor.h"

namespace jebena {

// x weight' + bias, along the last axis.  weight: [outputs, ...inputs].  bias: [outputs], or none.
Tensor Linear(const Tensor &x, const Tensor &weight, const Tensor &bias = {});

// An input that is cheap to compute, such as an activation, and so is not kept for the backward
// pass but computed again. `compute` captures by value, and gives the same result each time.
struct Recomputed {
  std::function<Tensor()> compute;
};

Tensor Linear(const Recomputed &x, const Tensor &weight, const Tensor &bias = {});

}  // namespace jebena
