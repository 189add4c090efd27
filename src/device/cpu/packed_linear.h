#pragma once

#include "device/linear_product.h"

namespace jebena {

// A linear layer whose weights are in low precision. In int8, each row of x is rounded to 255
// levels between its own extremes, and the sums are exact. A row that is not finite gives a row
// that is not finite.
void PackedLinearOnCpu(const LinearProduct &product);

}  // namespace jebena
