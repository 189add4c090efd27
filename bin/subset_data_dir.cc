#include "base/run_tool.h"
#include "data/check/check_tables.h"
#include "data/dir/rearrange.h"

namespace jebena {
namespace {

constexpr char kUsage[] = R"(Copies some of a data directory's utterances to another.
Usage: subset-data-dir [options] <data-dir> <subset-dir> [<rest-dir>]
 e.g.: subset-data-dir --num-speakers=10 data/all data/dev data/train)";

void Run(CommandLine &command_line) {
  SubsetOptions options;
  options.Register(&command_line);
  const std::vector<std::string> paths = command_line.ParseBetween(2, 3);

  WriteSubset(ReadValidTables(paths[0]), options, paths[1],
              Size(paths) == 3 ? std::optional(paths[2]) : std::nullopt);
}

}  // namespace
}  // namespace jebena

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, jebena::kUsage, jebena::Run);
}
