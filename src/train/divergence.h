#pragma once

#include <string>

#include "train/feed/corpus.h"

namespace jebena {

// Runs a training step again, slowly, and says in a sentence at which layer its values first
// overflow or are NaN: on the way forward, or else on the way back. Empty if none does. It drops
// the gradients, and changes the regularisers' state as a step would.
std::string FindFirstFailure(const Network &network, const std::vector<Batch> &parts,
                             const TrainOptions &options, Index step,
                             const Denominator *denominator);

}  // namespace jebena
