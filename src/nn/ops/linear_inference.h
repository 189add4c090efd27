#pragma once

#include "device/linear_product.h"
#include "tensor/tensor.h"

namespace jebena {

// An activation or a norm of `source`, as a linear layer can take it a few rows at a time.
struct RowsOf {
  Tensor source;          // It has the result's shape.
  RowFunction compute{};  // None stands for `source` itself.
};

// The main path of a residual connection, which a linear layer adds `scale` times its result to.
struct Residual {
  Tensor x;
  float scale = 1;
};

// Whether InferLinear with this weight can take a row function and a residual.
bool TakesOverOps(const Tensor &weight);

// Linear with no gradient.
Tensor InferLinear(const RowsOf &x, const Tensor &weight, const Tensor &bias,
                   const Residual &residual = {});

}  // namespace jebena
