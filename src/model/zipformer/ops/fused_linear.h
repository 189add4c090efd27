#pragma once

#include "nn/layers/linear_layer.h"

// Linear layers with the op before them. In decoding with a weight in low precision, that op runs a
// few rows at a time as the product rounds them, and its result is never stored.

namespace jebena {

// layer(Swoosh(shape, x, mask)). In low precision the Swoosh is only within 2e-4, which is less
// than its rounding and takes half the time.
Tensor LinearOfSwoosh(const Weights &layer, const SwooshShape &shape, Tensor x,
                      const Tensor &mask = {});

// The layer on each frame of an image [frames, bins, channels]. The weight reads a frame as
// [channels, bins].
Tensor LinearOfImage(const Weights &layer, const Tensor &image);

}  // namespace jebena
