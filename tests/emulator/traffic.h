#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "device/element.h"

namespace jebena::emulator {

// The bytes that one launch reads and writes, if nothing comes from a cache and nothing is fetched
// twice. Each pointer among its arguments counts for one pass over the allocation that it points
// into. A kernel corrects that in its Describe, as device/launch.h explains.
class __attribute__((visibility("default"))) Traffic {
 public:
  // 2 for what is changed in place.
  void Passes(const void *address, double passes) { passes_[address] += passes; }
  // The same for `count` columns of each row.
  void Columns(View view, Index count, double passes = 1) {
    if (view.stride > 0) Passes(view.data, passes * count / view.stride);
  }
  // For memory that the kernel finds through a table.
  void BytesPerTask(double bytes) { bytes_per_task_ += bytes; }

  double Total(const std::vector<std::uintptr_t> &words, Index num_tasks) const;

  // Asks a kernel, or a formula within one, for its corrections, if it has any.
  template <class Kernel>
  void Include(const Kernel &kernel) {
    Ask(kernel, 0);
  }

 private:
  template <class Kernel>
  auto Ask(const Kernel &kernel, int) -> decltype(kernel.Describe(*this)) {
    kernel.Describe(*this);
  }
  template <class Kernel>
  void Ask(const Kernel &, long) {}

  std::map<const void *, double> passes_;
  double bytes_per_task_ = 0;
};

}  // namespace jebena::emulator
