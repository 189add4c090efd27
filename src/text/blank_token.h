#pragma once

#include "base/index.h"

namespace jebena {

// In every model. Importers renumber the tokens of those that have it elsewhere.
constexpr Index kBlankToken = 0;

}  // namespace jebena
