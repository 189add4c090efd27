#pragma once

#include <memory>

#include "model/conformer/conformer_config.h"

namespace jebena {

// The convolutions that lower the frame rate before a Conformer's layers, as an encoder of their
// own with the layers' width. `scope` is the network's.
std::unique_ptr<Encoder> MakeConformerFrontEnd(const Scope &scope, const ConformerConfig &config,
                                               const EncoderInput &input);

}  // namespace jebena
