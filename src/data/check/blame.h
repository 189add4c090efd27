#pragma once

#include <string>
#include <vector>

#include "data/dir/keyed_file.h"

// Whether the lines of a script that cannot be read are at fault themselves, as far as its other
// lines show. `errors` has the message for each line, or "" if it was read.

namespace jebena {

// A program that fails on every one of several files is more likely broken than they all are.
// Throws a MachineError.
void ThrowIfAProgramAlwaysFails(const KeyedFile &table, const std::vector<std::string> &errors);

// For each line, why its error may be no fault of the data, as sentences to follow the error; or
// "". No other line shows that its program works, or, if `doubts_folder`, that its relative path
// starts at the current folder.
std::vector<std::string> DoubtsOfFailures(const KeyedFile &table,
                                          const std::vector<std::string> &errors,
                                          bool doubts_folder);

}  // namespace jebena
