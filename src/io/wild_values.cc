#include "io/wild_values.h"

#include <algorithm>
#include <cmath>

namespace jebena {

// There is hardly ever one, so a pass that vectorises comes first.
Index FindWildValue(const float *values, Index count, float limit) {
  const auto is_tame = [limit](float value) { return std::abs(value) <= limit; };
  int has_wild = 0;
#pragma omp simd reduction(| : has_wild)
  for (Index i = 0; i < count; ++i) has_wild |= is_tame(values[i]) ? 0 : 1;
  return has_wild != 0 ? std::find_if_not(values, values + count, is_tame) - values : -1;
}

}  // namespace jebena
