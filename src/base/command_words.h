#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace jebena {

// A shell command as far as it shows without running it. Nothing is expanded.
struct CommandWords {
  std::vector<std::string> programs;
  std::vector<std::string> arguments;  // Without quotes, and without the files that > writes.

  static CommandWords Parse(std::string_view command);
};

// The file that an argument may name: that of --in=FILE, FILE:OFFSET, ark:FILE, file:FILE or FILE.
std::string PathInArgument(const std::string &argument);

// The regular files that a path in a command stands for, once variables and patterns are expanded.
std::vector<std::string> ExpandPath(const std::string &path);

}  // namespace jebena
