#include <limits>

#include "base/run_tool.h"
#include "base/shell_command.h"
#include "data/check/validate.h"

constexpr char kUsage[] =
    R"(Lists all that is wrong with a data directory, and sums up its hours, speakers and durations.
It runs no command of the directory unless --allow-pipes is given.
Usage: validate-data-dir [options] <data-dir>
 e.g.: validate-data-dir data/train)";

int main(int argc, char *argv[]) {
  jebena::PipeOptions::Global().allow = false;  // The directory may be a stranger's.
  using jebena::Index;
  return jebena::RunTool(argc, argv, kUsage, [](jebena::CommandLine &command_line) {
    jebena::CheckOptions options;
    options.Register(&command_line);
    const auto [path] = command_line.Parse<1>();
    const Index max_listed = command_line.Verbosity() > 0 ? std::numeric_limits<Index>::max() : 50;
    jebena::Output output("-");
    jebena::ValidateDataDir(path, options, max_listed, &output);
  });
}
