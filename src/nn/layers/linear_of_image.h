#pragma once

#include "nn/layers/linear_layer.h"

namespace jebena {

// The layer on each frame of an image [frames, bins, channels]. The weight reads a frame as
// [channels, bins].
Tensor LinearOfImage(const Weights &layer, const Tensor &image);

}  // namespace jebena
