#pragma once

#include "base/input.h"
#include "graph/grammar.h"

namespace jebena {

// A grammar in the JSpeech Grammar Format, whose sentences are those of its public rules. An
// alternative costs ln(the largest weight of its choice / its own).
Grammar ReadJsgf(Input *input);

}  // namespace jebena
