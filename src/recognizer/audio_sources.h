#pragma once

#include <vector>

#include "recognizer/engine/inputs.h"
#include "recognizer/jebena.h"

namespace jebena {

// Files and samples alike, as the engine reads them. Reading throws Cancelled once the flag is set.
// The arguments must outlive the result.
Inputs InputsOfSources(const std::vector<AudioSource> &sources, const AudioOptions &options,
                       const FeatureConfig &config, const CancelFlag *cancel);

// The flag may be null.
void ThrowIfCancelled(const CancelFlag *cancel);

}  // namespace jebena
