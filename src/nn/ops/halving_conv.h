#pragma once

#include "tensor/tensor.h"

namespace jebena {

// A depthwise 3x3 convolution of stride 2, with a border of zeros around each utterance. It takes n
// frames or bins to (n + 1) / 2.  weight: [channels, 1, 3, 3].
// x: [frames, bins, channels]; or [frames, bins, 1], which every channel then reads.
Tensor HalvingConv(const Tensor &x, const Tensor &weight, const Tensor &bias);

}  // namespace jebena
