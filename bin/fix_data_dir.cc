#include "base/run_tool.h"
#include "base/shell_command.h"
#include "data/check/validate.h"

constexpr char kUsage[] =
    R"(Repairs a data directory: sorts it, and drops the utterances that validate-data-dir finds at
fault. Prints each dropped id with the reason, and keeps the earlier files in <data-dir>/.backup.
It runs no command of the directory unless --allow-pipes is given.
Usage: fix-data-dir [options] <data-dir>
 e.g.: fix-data-dir data/train)";

int main(int argc, char *argv[]) {
  jebena::PipeOptions::Global().allow = false;  // The directory may be a stranger's.
  return jebena::RunTool(argc, argv, kUsage, [](jebena::CommandLine &command_line) {
    jebena::CheckOptions options;
    options.Register(&command_line);
    const auto [path] = command_line.Parse<1>();
    jebena::Output output("-");
    jebena::FixDataDir(path, options, &output);
  });
}
