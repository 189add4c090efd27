#pragma once

#include <string_view>

#include "model/model.h"

namespace jebena {

// What the training summary of a model from asr-import-icefall has after the checkpoint's name.
inline constexpr std::string_view kOfIcefall = " of icefall, with ";

// The token that a transducer's greedy and beam searches take for another blank: it keeps its
// probability, but is neither written nor shown to the predictor. That is <unk> for icefall's
// models. Ours write <unk> where their transcripts had it, so for them it is blank itself.
Index SecondBlank(const Model &model);

}  // namespace jebena
