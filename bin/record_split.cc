#include "base/run_tool.h"
#include "data/dir/hold_out.h"

constexpr char kUsage[] =
    R"(Adds a split to a history of splits, and fails if dev or test has audio that was in training.
Usage: record-split --history=FILE [options] <train-dir> <dev-dir> <test-dir>...
 e.g.: record-split --history=data/split_history data/train data/dev data/test)";

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, kUsage, [](jebena::CommandLine &command_line) {
    jebena::HistoryOptions options;
    options.Register(&command_line);
    jebena::RecordSplit(command_line.ParseAtLeast(3), options);
  });
}
