#pragma once

#include <functional>

#include "base/index.h"

namespace jebena {

// Writes some rows of a matrix that is stored nowhere, end to end. Threads call it at once.
using RowFunction = std::function<void(Index first_row, Index num_rows, float *rows)>;

}  // namespace jebena
