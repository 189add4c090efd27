#pragma once

#include "tensor/tensor.h"

namespace jebena {

// The convolutions of depthwise_conv.h, with their gradients. `parts` divides the frames, and
// `after` of the time taps lie on later ones. With `is_gated`, x is as GatedDepthwiseConv takes it.
Tensor ConvolveDepthwiseOnGpu(const Layout &parts, const Tensor &x, const Tensor &weight,
                              const Tensor &bias, Index after, bool is_gated);

}  // namespace jebena
