#pragma once

#include <string>

#include "model/model.h"
#include "train/train_options.h"

namespace jebena {

// Throws if `given`, the user's options as configuration text, ask for another architecture or
// input transform than the model at `path` has. The sizes of a head that it lacks are free.
void CheckOptionsSuit(const Model &model, const std::string &path, const std::string &given);

// Defaults for going on from the model with `seconds` of audio, overridden by `given`.
TrainOptions FineTuningOptions(const Model &model, bool has_new_tokens, double seconds,
                               const std::string &given);

}  // namespace jebena
