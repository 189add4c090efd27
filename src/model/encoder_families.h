#pragma once

#include <tuple>

#include "model/conformer/conformer_config.h"
#include "model/zipformer/zipformer_config.h"

namespace jebena {

// A family of encoders is a folder, and its settings in this list. The first is the default. Those
// settings are a struct with:
//
//   kName                  The value of --encoder.
//   kTraining              A TrainingPreset.
//   OfSize(size)           The settings for "tiny", "small", "medium" or "large".
//   Register(options)      Its options, whose names no other family has.
//   ShapesNoTensor(name)   Whether fine-tuning may change that --option.
//   Check(causal)          Throws if it is unusable.
//   Build(scope, input)    The Encoder, under the network's scope.
using EncoderFamilies = std::tuple<ZipformerConfig, ConformerConfig>;

}  // namespace jebena
