#pragma once

#include "base/random.h"

namespace jebena {

// Adds deviation * key.Normal(first_draw + i) to each samples[i], to within rounding.
void AddDither(RandomKey key, Index first_draw, float deviation, Index count, float *samples);

}  // namespace jebena
