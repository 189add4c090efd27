#pragma once

#include "base/input.h"
#include "graph/grammar.h"

namespace jebena {

// A grammar in OpenFst's text form: lines of "FROM TO INPUT OUTPUT [COST]" and "FINAL [COST]", the
// first of which has the start. An acceptor's lines have no OUTPUT. Labels are words, or if
// `symbols` is not null, its words or their numbers.
Grammar ReadFstText(Input *input, const Symbols *symbols);

}  // namespace jebena
