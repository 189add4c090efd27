#pragma once

#include <sstream>
#include <string>
#include <vector>

#include "base/strings.h"

namespace jebena {

// A Markdown page, divided at its fences.
struct Markdown {
  explicit Markdown(const std::string &text) {
    std::istringstream lines(text);
    bool is_in_block = false, is_bash = false;
    for (std::string line; std::getline(lines, line);) {
      if (StartsWith(line, "```")) {
        is_in_block = !is_in_block;
        is_bash = line == "```bash";
      } else if (!is_in_block) {
        prose.push_back(line);
      } else if (is_bash) {
        commands += line + "\n";
      }
    }
  }

  std::vector<std::string> prose;  // The lines outside all blocks.
  std::string commands;            // Those of the blocks marked `bash`, in order.
};

}  // namespace jebena
