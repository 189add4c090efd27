#include "device/slab.h"

#include <algorithm>
#include <string>

namespace jebena {
namespace {

Index PaddedSize(Index bytes) { return RoundUp(std::max<Index>(bytes, 1), Slab::kAlignment); }

}  // namespace

Slab::Slab(Index capacity) : gaps_{{0, capacity}}, capacity_(capacity) {}

Index Slab::Allocate(Index bytes) {
  JEBENA_CHECK(bytes >= 0);
  const Index size = PaddedSize(bytes);
  const std::lock_guard lock(mutex_);
  const auto gap = std::find_if(gaps_.begin(), gaps_.end(),
                                [&](const auto &entry) { return entry.second >= size; });
  if (gap == gaps_.end())
    throw OutOfMemory("Out of memory: " + std::to_string(DivideRoundingUp(size, 1 << 20)) +
                      " MiB more are needed, with " + std::to_string(in_use_ >> 20) + " of " +
                      std::to_string(capacity_ >> 20) + " MiB in use.");
  const Index offset = gap->first;
  auto rest = gaps_.extract(gap);
  rest.key() += size;
  rest.mapped() -= size;
  if (rest.mapped() > 0) gaps_.insert(std::move(rest));
  in_use_ += size;
  peak_ = std::max(peak_, offset + size);
  return offset;
}

void Slab::Free(Index offset, Index bytes) {
  Index size = PaddedSize(bytes);
  const std::lock_guard lock(mutex_);
  in_use_ -= size;
  auto next = gaps_.lower_bound(offset);
  if (next != gaps_.end() && next->first == offset + size) {
    size += next->second;
    next = gaps_.erase(next);
  }
  if (next != gaps_.begin()) {
    auto &[start, length] = *std::prev(next);
    if (start + length == offset) {
      length += size;
      return;
    }
  }
  gaps_.emplace_hint(next, offset, size);
}

Index Slab::BytesInUse() const {
  const std::lock_guard lock(mutex_);
  return in_use_;
}

Index Slab::Peak() const {
  const std::lock_guard lock(mutex_);
  return peak_;
}

void Slab::ResetPeak() {
  const std::lock_guard lock(mutex_);
  peak_ = 0;
}

}  // namespace jebena
