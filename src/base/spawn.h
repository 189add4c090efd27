#pragma once

#include <string>
#include <vector>

namespace jebena {

// A program to start, with no shell in between.
struct SpawnOptions {
  static constexpr int kInherit = -1, kEmptyInput = -2;

  // The first is the program, which is looked for on the PATH unless it has a slash.
  std::vector<std::string> arguments;
  // Each is NAME=VALUE, and comes before this process's own.
  std::vector<std::string> variables;
  // The descriptors that become its standard streams.
  int input = kInherit, output = kInherit, errors = kInherit;
  // With a process group of its own, it can be killed with all of its children.
  bool has_own_group = false;
};

// Returns 0 and sets the id of the process, which the caller must wait for, or returns an errno.
int Spawn(SpawnOptions options, int *process);

}  // namespace jebena
