#pragma once

#include "tensor/tensor.h"

namespace jebena {

// x weight' + bias, along the last axis.  weight: [outputs, ...inputs].  bias: [outputs], or none.
Tensor Linear(const Tensor &x, const Tensor &weight, const Tensor &bias = {});

// An input that is Recomputable (tensor/saved.h), such as an activation.
struct Recomputed {
  std::function<Tensor()> compute;
};

Tensor Linear(const Recomputed &x, const Tensor &weight, const Tensor &bias = {});

}  // namespace jebena
