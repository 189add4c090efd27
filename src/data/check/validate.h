#pragma once

#include <string>

#include "base/output.h"
#include "data/check/check_contents.h"

namespace jebena {

// Writes a data directory's faults, `max_listed` of each kind at most, and a summary. Throws
// afterwards if any is an error.
void ValidateDataDir(const std::string &path, const CheckOptions &options, Index max_listed,
                     Output *output);

// Repairs a data directory, and writes a line for each id that it drops. Throws, and changes
// nothing, if a fault must be fixed by hand or lies with the machine, or if no utterance would be
// left.
void FixDataDir(const std::string &path, const CheckOptions &options, Output *output);

}  // namespace jebena
