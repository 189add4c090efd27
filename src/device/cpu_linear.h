#pragma once

#include "device/cpu_blocks.h"

namespace jebena {

// A linear layer in float32, which keeps no copy of `weight` [outputs, inputs], so a mapped file
// serves as it is. A row's result has the same bits with any number of threads, and in any batch of
// more than 4 rows.
void LinearOnCpu(const LinearProblem &problem, const float *weight);

}  // namespace jebena
