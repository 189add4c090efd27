#pragma once

#include "base/input.h"
#include "graph/grammar.h"

namespace jebena {

// A sentence on each line, perhaps with tags in braces. A # that begins a line or stands alone
// begins a comment.
Grammar ReadPhraseList(Input *input);

}  // namespace jebena
