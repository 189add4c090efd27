#pragma once

#include "device/cpu/cpu_blocks.h"
#include "device/int8_matrix.h"

namespace jebena {

// A linear layer in integers. Each row of x is rounded to 255 levels between its own extremes, and
// the sums are exact, so a row's result has the same bits in any batch and with any number of
// threads. A row that is not finite gives a row that is not finite.
void LinearOnCpu(const LinearProblem &problem, const Int8Matrix &weight);

}  // namespace jebena
