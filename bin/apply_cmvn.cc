#include "base/run_tool.h"
#include "feat/cmvn_table.h"

namespace jebena {
namespace {

constexpr char kUsage[] =
    R"(Normalises features with statistics of each utterance, of its speaker, or from one file.
Usage: apply-cmvn [options] <stats-rspecifier> <feats-rspecifier> <feats-wspecifier>
   or: apply-cmvn [options] <stats-file> <feats-rspecifier> <feats-wspecifier>
 e.g.: apply-cmvn --utt2spk=ark:utt2spk scp:cmvn.scp scp:feats.scp ark:normalised.ark)";

void Run(CommandLine &command_line) {
  CmvnOptions options;
  std::string utt2spk;
  options.Register(&command_line);
  command_line.Register("utt2spk", &utt2spk,
                        "An rspecifier of speakers, if they key the statistics");
  const auto [stats_name, rspecifier, wspecifier] = command_line.Parse<3>();

  ApplyCmvnToTable(options, utt2spk, stats_name, rspecifier, wspecifier);
}

}  // namespace
}  // namespace jebena

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, jebena::kUsage, jebena::Run);
}
