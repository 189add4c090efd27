#pragma once

#include <vector>

#include "device/gemm.h"

namespace jebena {

// Shares float32 products out among the threads. The result is the same for any number of them.
void MultiplyOnCpu(const std::vector<Gemm> &products);

}  // namespace jebena
