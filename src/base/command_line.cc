#include "base/command_line.h"

#include <limits>

#include "base/encoding.h"
#include "base/error.h"
#include "base/option_range.h"
#include "base/output.h"
#include "base/overwrite.h"
#include "base/shell_command.h"
#include "base/strings.h"

namespace jebena {
namespace {

constexpr Index kNoLimit = std::numeric_limits<Index>::max();

// Whether the argument is --NAME or --NAME=VALUE.
bool Sets(const std::string &argument, const std::string &name) {
  return Lowercase(argument.substr(0, argument.find('='))) == "--" + name;
}

}  // namespace

const char *Version() { return JEBENA_VERSION; }

CommandLine::CommandLine(int argc, const char *const *argv, std::string usage)
    : arguments_(argv, argv + argc), usage_(std::move(usage)) {
  if (arguments_.empty()) arguments_.emplace_back("jebena");
  arguments_[0].erase(0, arguments_[0].rfind('/') + 1);
  Register("config", &config_, "A file of options, one a line; may be repeated");
  Register("help", &help_, "Print this text");
  Register("version", &version_, "Print the version");
  Register("print-args", &print_args_, "Echo the command to standard error");
  Register("verbose", &verbosity_, "Log more, the higher it is");
  EncodingOptions::Global().Register(this);
  OverwriteOptions::Global().Register(this);
  PipeOptions::Global().Register(this);
  MarkAsBuiltIn();
  num_standard_options_ = NumOptions();
}

std::vector<std::string> CommandLine::ParseAtLeast(Index min_count) {
  return ParseBetween(min_count, kNoLimit);
}

std::vector<std::string> CommandLine::ParseBetween(Index min_count, Index max_count) {
  const auto is_option = [](const std::string &text) {
    return text.size() > 2 && StartsWith(text, "--");
  };
  const auto end_of_options = std::find_if_not(arguments_.begin() + 1, arguments_.end(), is_option);
  const std::vector<std::string> options(arguments_.begin() + 1, end_of_options);
  std::vector<std::string> positional(end_of_options, arguments_.end());

  AnswerHelpOrVersion(options);
  for (const std::string &option : options)
    if (Sets(option, "encoding")) Apply(option);  // It holds for the configuration files too.
  for (const std::string &option : options) {
    if (!Sets(option, "config")) continue;
    Apply(option);
    if (!config_.empty()) ReadConfigFile(config_);
  }
  for (const std::string &option : options) Apply(option);
  EncodingOptions::Global().Check();
  CheckOptionRange("pipe-timeout", PipeOptions::Global().timeout, 0, 1e9);
  if (print_args_) JEBENA_LOG << Join(arguments_);

  if (!positional.empty() && positional[0] == "--") {
    positional.erase(positional.begin());
  } else if (const auto late = std::find_if(positional.begin(), positional.end(), is_option);
             late != positional.end()) {
    JEBENA_ERROR << "Options go before the other arguments, but " << Quoted(*late) << " follows "
                 << Quoted(positional[0]) << ".";
  }
  CheckCount(positional, min_count, max_count);
  positional_ = positional;
  return positional;
}

void CommandLine::AnswerHelpOrVersion(const std::vector<std::string> &options) {
  for (const std::string &option : options) {
    if (Sets(option, "help") || Sets(option, "version")) Apply(option);
  }
  if (Size(arguments_) == 2 && arguments_[1] == "-h") help_ = true;
  if (!help_ && !version_) return;

  std::string text = arguments_[0] + " (Jebena) " + Version() + "\n";
  if (help_) {
    text = std::string(Trim(usage_)) + "\n";
    if (NumOptions() > num_standard_options_)
      text += "\nOptions, with their defaults:\n" + Describe(num_standard_options_, NumOptions());
    text += "\nOptions of every tool:\n" + Describe(0, num_standard_options_);
  }
  Output("-").Write(text);
  throw Answered();
}

void CommandLine::CheckCount(const std::vector<std::string> &positional, Index min_count,
                             Index max_count) const {
  if (Size(positional) >= min_count && Size(positional) <= max_count) return;
  std::string expected = NumberToText(min_count);
  if (max_count > min_count)
    expected += max_count == kNoLimit ? " or more" : " to " + NumberToText(max_count);
  JEBENA_ERROR << "Expected " << expected << (expected == "1" ? " argument" : " arguments")
               << ", but got " << positional.size() << ". --help lists the options.\n\n"
               << Trim(usage_);
}

}  // namespace jebena
