#pragma once

#include "tensor/tensor.h"

namespace jebena {

// y(t) = sum over j < d of softmax(logits)(j) x(t d + j), where logits is [d]. An utterance of L
// frames gives ceil(L / d); its last frame is repeated to fill the last group.
Tensor Downsample(const Tensor &x, const Tensor &logits);

// y(t) = x(t / factor) within each utterance, for the frames of `layout`.
Tensor Upsample(const Tensor &x, Index factor, const Layout &layout);

}  // namespace jebena
