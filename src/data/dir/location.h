#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/command_words.h"
#include "base/error.h"
#include "base/input.h"

// Locations: the values of wav.scp, feats.scp and cmvn.scp.

namespace jebena {

// Without a matrix's range of rows and columns.
InputName ParseLocation(std::string_view location);

// Its file, or the words of its command that look like paths. They need not exist.
std::vector<std::string> FilesAt(std::string_view location);

// Part of the message for a folder that is missing or empty.
inline constexpr char kMountQuestion[] = "Is its disk mounted?";

// Throws a MachineError if `error`, with which reading the location failed, may be the machine's
// fault: it says so itself, a file's folder is missing or empty as on a disk that is not mounted, a
// file is out of our reach, or a program is not installed. `prefix` begins the message.
void ThrowIfMachineIsAtFault(const std::string &prefix, const Error &error,
                             std::string_view location, bool blames_missing_folders = true);

}  // namespace jebena
