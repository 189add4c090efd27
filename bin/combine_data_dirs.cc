#include "base/run_tool.h"
#include "data/check/check_tables.h"
#include "data/dir/rearrange.h"

constexpr char kUsage[] = R"(Writes one data directory with the utterances of several.
Usage: combine-data-dirs [options] <data-dir>... <combined-dir>
 e.g.: combine-data-dirs data/read data/calls data/train)";

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, kUsage, [](jebena::CommandLine &command_line) {
    const std::vector<std::string> paths = command_line.ParseAtLeast(2);
    std::vector<jebena::DataTables> sources(paths.size() - 1);
    for (std::size_t i = 0; i < sources.size(); ++i) sources[i] = jebena::ReadValidTables(paths[i]);
    jebena::CheckSparesSources(paths.back(), {paths.begin(), paths.end() - 1});
    jebena::WriteAndLog(jebena::CombineData(sources), paths.back());
  });
}
