#include "base/run_tool.h"
#include "data/made_corpus.h"

namespace jebena {
namespace {

constexpr char kUsage[] =
    R"(Generates clips of noise, hum, beeps, knocks, music and calls, for which a model should write
nothing. The new data directory holds their audio.
Usage: synthesize-noise [options] <new-dir>
 e.g.: synthesize-noise --num-clips=100 data/noise)";

void Run(CommandLine &command_line) {
  NoiseCorpusOptions options;
  options.Register(&command_line);
  const auto [directory] = command_line.Parse<1>();

  WriteNoiseCorpus(options, directory);
}

}  // namespace
}  // namespace jebena

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, jebena::kUsage, jebena::Run);
}
