#pragma once

#include "nn/ops/activations.h"

namespace jebena {

// The channels as a tensor of their own.
Tensor CopyChannels(const Channels &x);

}  // namespace jebena
