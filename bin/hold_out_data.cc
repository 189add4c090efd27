#include "base/run_tool.h"
#include "data/dir/hold_out.h"

constexpr char kUsage[] =
    R"(Divides a data directory that has durations into <out-dir>/train, dev and test: by speaker if
there are enough, or else by recording or utterance. No audio of dev and test is left in train.
Usage: hold-out-data [options] <data-dir> <out-dir>
 e.g.: hold-out-data --history=data/split_history data/all data)";

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, kUsage, [](jebena::CommandLine &command_line) {
    jebena::HoldOutOptions options;
    options.Register(&command_line);
    const auto [source, out] = command_line.Parse<2>();
    jebena::HoldOut(source, options, out);
  });
}
