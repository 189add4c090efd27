#pragma once

#include "base/index.h"

namespace jebena {

// The place of the first value that is NaN or beyond plus or minus `limit`; -1 if there is none.
Index FindWildValue(const float *values, Index count, float limit);

}  // namespace jebena
