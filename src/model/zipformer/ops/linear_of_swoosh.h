#pragma once

#include "nn/layers/linear_layer.h"

namespace jebena {

// layer(Swoosh(shape, x, mask)). With a weight in low precision, the product computes the Swoosh a
// few rows at a time, and only to within 2e-4. That is less than its rounding, and twice as fast.
Tensor LinearOfSwoosh(const LinearLayer &layer, const SwooshShape &shape, Tensor x,
                      const Tensor &mask = {});

}  // namespace jebena
