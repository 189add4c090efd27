#pragma once

#include "nn/layers/linear_layer.h"

namespace jebena {

// A layer that gives a logit for each token, with further tokens of probability zero up to a
// multiple of 8. Every loss stays the same, and the rows of logits suit a GPU's tensor cores. On a
// CPU it is the layer itself.
Weights WithPaddedVocabulary(Weights layer);

}  // namespace jebena
