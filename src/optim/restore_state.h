#pragma once

#include <vector>

#include "tensor/named_tensor.h"

namespace jebena {

// Copies into each tensor of `state` the one of `saved` with its name. Throws, having changed
// nothing, if one is missing or has another shape or type.
void RestoreState(const std::vector<NamedTensor> &saved, const std::vector<NamedTensor> &state);

// A count as a tensor of state, and back. The second throws if it is negative.
NamedTensor CountAsState(Device &device, const std::string &name, Index count);
Index CountFromState(const NamedTensor &state);

}  // namespace jebena
