#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "base/option_set.h"

namespace jebena {

// A tool's arguments, under Kaldi's rules: `--name=value` options come first, --config files are
// read before the other options, and the last setting wins. Register options, then parse once.
class CommandLine : public OptionSet {
 public:
  // Thrown by the Parse functions once --help or --version has been answered.
  struct Answered {};

  CommandLine(int argc, const char *const *argv, std::string usage);
  CommandLine(const CommandLine &) = delete;
  CommandLine &operator=(const CommandLine &) = delete;

  // Each applies the options and returns the positional arguments, whose number it checks.
  template <std::size_t kCount>
  std::array<std::string, kCount> Parse() {
    std::vector<std::string> arguments = ParseBetween(kCount, kCount);
    std::array<std::string, kCount> result;
    std::move(arguments.begin(), arguments.end(), result.begin());
    return result;
  }
  std::vector<std::string> ParseAtLeast(Index min_count);
  std::vector<std::string> ParseBetween(Index min_count, Index max_count);
  // That check alone, for a tool whose options decide how many it takes.
  void CheckCount(const std::vector<std::string> &positional, Index min_count,
                  Index max_count) const;

  // What a Parse function has returned.
  const std::vector<std::string> &Positional() const { return positional_; }
  int Verbosity() const { return verbosity_; }

 private:
  void AnswerHelpOrVersion(const std::vector<std::string> &options);

  std::vector<std::string> arguments_;  // The program's name first.
  std::vector<std::string> positional_;
  std::string usage_;
  std::string config_;
  bool help_ = false, version_ = false, print_args_ = false;
  int verbosity_ = 0;
  Index num_standard_options_ = 0;
};

// Such as "0.1.0".
const char *Version();

}  // namespace jebena
