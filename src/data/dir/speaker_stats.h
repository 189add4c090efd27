#pragma once

#include <string>
#include <vector>

#include "base/index.h"

namespace jebena {

// The mean in the statistics that a line of cmvn.scp points to, whose first row is `dim` sums and a
// count. Empty if they count no frames. Throws if they are of another dimension, or not finite.
std::vector<float> ReadStoredMean(const std::string &location, Index dim);

}  // namespace jebena
