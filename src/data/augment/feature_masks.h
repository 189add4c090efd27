#pragma once

#include <vector>

#include "data/augment/augment.h"
#include "tensor/tensor.h"

namespace jebena {

// SpecAugment's frequency and time masks, as a pure function of each utterance's key.
// features, result: float32 [frames, num_blocks * bins]. All blocks are masked alike, and a masked
// value becomes the mean of its block over the utterance.
Tensor MaskFeatures(const Tensor &features, Index num_blocks, const AugmentOptions &options,
                    const std::vector<RandomKey> &keys);

}  // namespace jebena
