#pragma once

#include "tensor/tensor.h"

namespace jebena {

// Convolves each channel with its own centred filter, of odd size, with zeros outside the
// utterance. Over time:  x [frames, channels],  weight [channels, 1, taps]. Over time and
// frequency:  x [frames, bins, channels],  weight [channels, 1, time taps, bin taps].
Tensor DepthwiseConv(const Tensor &x, const Tensor &weight, const Tensor &bias);

// The same over time, of the first half of x's channels times the sigmoid of the second half.
Tensor GatedDepthwiseConv(const Tensor &x, const Tensor &weight, const Tensor &bias);

// DepthwiseConv over time, with zeros outside the frame's own part: `parts` divides the frames
// anew.
Tensor DepthwiseConvWithin(const Layout &parts, const Tensor &x, const Tensor &weight,
                           const Tensor &bias);

// Over time, with a filter of any size whose last tap is on the frame itself.
Tensor CausalDepthwiseConv(const Tensor &x, const Tensor &weight, const Tensor &bias);

}  // namespace jebena
