#include "interop/corpus/import_data.h"

#include "base/run_tool.h"
#include "data/rearrange.h"

constexpr char kUsage[] =
    R"(Makes a data directory from a folder of audio with .txt files beside it, a CSV or TSV table with a
header (such as Common Voice's), or a manifest of NeMo or Lhotse.
Usage: import-data [options] <source> <data-dir>
 e.g.: import-data --case=lower --punctuation=remove cv/de/validated.tsv data/all)";

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, kUsage, [](jebena::CommandLine &command_line) {
    jebena::ImportOptions options;
    options.Register(&command_line);
    const auto [source, path] = command_line.Parse<2>();
    jebena::WriteAndLog(jebena::ImportData(source, options), path);
  });
}
