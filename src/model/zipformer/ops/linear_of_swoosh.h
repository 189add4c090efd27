#pragma once

#include "nn/layers/linear_layer.h"

namespace jebena {

// layer(Swoosh(shape, x, mask)). With a weight in low precision, the product computes the Swoosh a
// few rows at a time, and only to within 2e-4. That is less than its rounding, and twice as fast.
Tensor LinearOfSwoosh(const LinearLayer &layer, const SwooshShape &shape, Tensor x,
                      const Tensor &mask = {}, const Tensor &residual = {});

// residual + layer(x), which a product in low precision adds as it writes. With no residual, here
// and above, the result is the layer's alone.
Tensor LinearPlus(const LinearLayer &layer, const Tensor &x, const Tensor &residual);

}  // namespace jebena
