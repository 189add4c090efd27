#include "emulator/traffic.h"

#include "device/profile.h"
#include "emulator/machine.h"

namespace jebena::emulator {

double Traffic::Total(const std::vector<std::uintptr_t> &words, Index num_tasks) const {
  double bytes = bytes_per_task_ * num_tasks;
  for (const auto &[address, passes] : passes_) bytes += passes * AllocationSize(address);
  for (const std::uintptr_t word : words) {
    const auto *address = reinterpret_cast<const void *>(word);
    if (passes_.count(address) == 0) bytes += AllocationSize(address);
  }
  return bytes;
}

void CountLaunch(const char *name, double bytes) {
  ++GetCounts().launches;
  Work &work = GetCounts().work[{OpScope::Current(), name}];
  ++work.launches;
  work.bytes += bytes;
}

void CountCopy(const char *name, double bytes) {
  Work &work = GetCounts().work[{OpScope::Current(), name}];
  ++work.copies;
  work.bytes += bytes;
}

}  // namespace jebena::emulator
