#pragma once

#include <functional>
#include <string>

#include "base/index.h"

namespace jebena {

// Below what a reader takes if it trusts the extreme numbers that the damage writes.
constexpr Index kMaxBytesForDamagedFile = 400 << 20;

// The most by which `work` raises the resident set, whatever peak the process has had before.
Index PeakBytesOf(const std::function<void()> &work);

// Gives `parse` seeded copies of `bytes` that have been cut, spliced, or overwritten with extreme
// numbers, mostly near their start. Expects each to be accepted or refused with an Error, some to
// be refused, and none to take much memory. The log is hidden meanwhile.
void ExpectDamageIsContained(const std::string &bytes, Index num_copies,
                             const std::function<void(const std::string &)> &parse);

}  // namespace jebena
