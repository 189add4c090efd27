#include "base/run_tool.h"
#include "feat/cmvn_table.h"

namespace jebena {
namespace {

constexpr char kUsage[] =
    R"(Sums features and their squares, for apply-cmvn: by utterance, by speaker, or into one file.
Usage: compute-cmvn-stats [options] <feats-rspecifier> <stats-wspecifier>
   or: compute-cmvn-stats [options] <feats-rspecifier> <stats-file>
 e.g.: compute-cmvn-stats --spk2utt=ark:spk2utt scp:feats.scp ark,scp:cmvn.ark,cmvn.scp)";

void Run(CommandLine &command_line) {
  CmvnStatsOptions options;
  options.Register(&command_line);
  const auto [rspecifier, destination] = command_line.Parse<2>();

  ComputeCmvnTable(options, rspecifier, destination);
}

}  // namespace
}  // namespace jebena

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, jebena::kUsage, jebena::Run);
}
