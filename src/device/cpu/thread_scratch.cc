#include "device/cpu/thread_scratch.h"

#include <vector>

namespace jebena {

void *ThreadScratch(Index bytes) {
  struct alignas(64) CacheLine {
    char bytes[64];
  };
  thread_local std::vector<CacheLine> lines;
  const Index count = DivideRoundingUp(bytes, sizeof(CacheLine));
  if (Size(lines) < count) lines.resize(count);
  return lines.data();
}

}  // namespace jebena
