#pragma once

#include <functional>

#include "data/recordings.h"
#include "recognizer/engine/inputs.h"

namespace jebena {

// Reads an utterance's features a few seconds at a time, so that memory does not grow with its
// length. `recordings` gives the short segments. It and the settings must outlive the result.
std::function<FeatureBlock()> StreamUtterance(const Utterance &utterance, Recordings *recordings,
                                              const FeatureConfig &config);

}  // namespace jebena
