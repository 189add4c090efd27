#pragma once

#include "device/gemm.h"

namespace jebena {

// MultiplyPart for factors that are rounded to bfloat16, as they are copied into the cache.
void MultiplyInBfloat16(const Gemm &product);

}  // namespace jebena
