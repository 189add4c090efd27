#pragma once

#include <functional>

#include "base/index.h"

namespace jebena {

// Stores up to `count` bytes and returns how many; 0 at the end.
using ByteSource = std::function<Index(char *data, Index count)>;

}  // namespace jebena
