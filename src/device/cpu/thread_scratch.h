#pragma once

#include "base/index.h"

namespace jebena {

// This thread's own memory, aligned to a cache line. It lasts until the thread's next call.
void *ThreadScratch(Index bytes);

}  // namespace jebena
