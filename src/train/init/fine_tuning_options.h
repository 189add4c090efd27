#pragma once

#include "model/model.h"
#include "train/given_options.h"
#include "train/init/large_model_preset.h"

namespace jebena {

// Throws if the user asks for another architecture or input transform than the model of --init has.
// The sizes of a head that it lacks are free.
void CheckOptionsSuit(const Model &model, const GivenOptions &given);

// The preset for fine-tuning the model on `seconds` of audio, overridden by `given`.
TrainOptions FineTuningOptions(const Model &model, bool has_new_tokens, double seconds,
                               const Machine &machine, const GivenOptions &given);

}  // namespace jebena
