#include "base/run_tool.h"
#include "data/made_corpus.h"

namespace jebena {
namespace {

constexpr char kUsage[] =
    R"(Joins each speaker's utterances into runs with pauses, to test commands that come in a row.
The new data directory holds their audio.
Usage: join-utterances [options] <data-dir> <new-dir>
 e.g.: join-utterances --run-length=4 data/test data/test_runs)";

void Run(CommandLine &command_line) {
  RunCorpusOptions options;
  options.Register(&command_line);
  const auto [source, directory] = command_line.Parse<2>();

  WriteRunCorpus(source, options, directory);
}

}  // namespace
}  // namespace jebena

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, jebena::kUsage, jebena::Run);
}
