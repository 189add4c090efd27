#pragma once

#include <vector>

#include "tensor/tensor.h"

namespace jebena {

// Replaces each float32 matrix U S V' by nearly U V', scaled to an RMS of 1, so that a step along
// it moves in all of its directions alike. Singular values under about 1/300 of the largest stay
// smaller than the others. A matrix of zeros stays so. All are on one device.
void Orthogonalize(const std::vector<Tensor> &matrices);

}  // namespace jebena
