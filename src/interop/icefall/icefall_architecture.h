#pragma once

#include <vector>

#include "interop/icefall/icefall_checkpoint.h"
#include "model/network_config.h"

namespace jebena {

// The network that a checkpoint's shapes describe. Throws unless it is a Zipformer.
// Shapes leave open how attention divides into heads. That comes from the checkpoint's options,
// else from `num_heads` (one for each stack or for all, or empty), else from icefall's default
// of 4 position channels a head.
NetworkConfig InferArchitecture(const IcefallCheckpoint &checkpoint,
                                const std::vector<Index> &num_heads);

}  // namespace jebena
