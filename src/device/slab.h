#pragma once

#include <map>
#include <mutex>

#include "base/error.h"
#include "base/index.h"
#include "base/out_of_memory.h"

namespace jebena {

// A first-fit allocator of offsets within one reserved range of memory. The offsets depend only on
// the order and sizes of the requests, so equal shapes give an equal peak on any device. Threads
// may share it.
class Slab {
 public:
  static constexpr Index kAlignment = 256;

  explicit Slab(Index capacity);

  // Throws OutOfMemory if no gap is large enough.
  Index Allocate(Index bytes);
  void Free(Index offset, Index bytes);

  Index Capacity() const { return capacity_; }
  Index BytesInUse() const;
  // The end of the highest allocation since the last ResetPeak, gaps included.
  Index Peak() const;
  void ResetPeak();

 private:
  mutable std::mutex mutex_;
  std::map<Index, Index> gaps_;  // The size of each gap, by its offset. Adjacent gaps are merged.
  Index capacity_;
  Index in_use_ = 0;
  Index peak_ = 0;
};

}  // namespace jebena
