#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/input.h"

// Locations: the values of wav.scp, feats.scp and cmvn.scp.

namespace jebena {

// Without a matrix's range of rows and columns.
InputName ParseLocation(std::string_view location);

// A shell command as far as it shows without running it. Nothing is expanded.
struct CommandWords {
  std::vector<std::string> programs;
  std::vector<std::string> arguments;  // Without quotes, and without the files that > writes.

  static CommandWords Parse(std::string_view command);
};

// The file that an argument may name: that of --in=FILE, FILE:OFFSET or FILE.
std::string PathInArgument(const std::string &argument);

// Part of the message for a folder that is missing or empty.
inline constexpr char kMountQuestion[] = "Is its disk mounted?";

// Throws a MachineError if `error`, with which reading the location failed, may be the machine's
// fault: it says so itself, a file's folder is missing or empty as on a disk that is not mounted, a
// file is out of our reach, or a program is not installed. `prefix` begins the message.
void ThrowIfMachineIsAtFault(const std::string &prefix, const Error &error,
                             std::string_view location, bool blames_missing_folders = true);

}  // namespace jebena
