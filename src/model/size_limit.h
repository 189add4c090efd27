#pragma once

#include "base/error.h"
#include "base/index.h"

namespace jebena {

// Far above any real network, and low enough that products of sizes cannot overflow.
constexpr Index kMaxSize = 1 << 16;

inline void CheckSize(const char *option, Index value, Index minimum = 1) {
  if (value < minimum || value > kMaxSize)
    JEBENA_ERROR << "--" << option << " must be from " << minimum << " to " << kMaxSize
                 << ", but is " << value << ".";
}

}  // namespace jebena
