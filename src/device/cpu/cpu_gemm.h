#pragma once

#include <vector>

#include "device/gemm.h"

namespace jebena {

// Divides float32 matrix products among threads. The result does not depend on their number.
void MultiplyOnCpu(const std::vector<Gemm> &products);

}  // namespace jebena
