#pragma once

#include "nn/layers/linear_layer.h"
#include "nn/layers/norm_layer.h"

namespace jebena {

// The frame around each module of a Conformer's layer, which begins and ends with a linear layer:
//   x + scale Dropout(last(... first(LayerNorm(x)))).
// With weights in low precision, the two products take over the ops beside them.
struct ResidualBranch {
  Tensor x;
  const NormLayer &norm;
  const Context &context;
  Site dropout_site;
  Tensor half{};  // If it is set, the scale is 0.5, and this is that as a mask.

  Tensor Begin(const LinearLayer &first) const;
  Tensor End(const Tensor &hidden, const LinearLayer &last) const;
  // End(Swish(hidden, dropout), ...)
  Tensor EndAfterSwish(Tensor hidden, const LinearLayer &last, const ElementDropout *dropout) const;
};

}  // namespace jebena
