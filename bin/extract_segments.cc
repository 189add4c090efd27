#include "data/extract_segments.h"
#include "base/run_tool.h"

namespace jebena {
namespace {

constexpr char kUsage[] = R"(Cuts recordings into utterances, and writes them as 16-bit WAV.
Each line of <segments> is "UTTERANCE RECORDING START END [CHANNEL]". Times are in seconds, an END
of -1 is the recording's, and CHANNEL is a number from 0, A or B. A bad line is skipped.
Usage: extract-segments [options] <wav-rspecifier> <segments> <wav-wspecifier>
 e.g.: extract-segments scp:wav.scp segments ark:- | compute-fbank-feats ark:- ark:feats.ark)";

void Run(CommandLine &command_line) {
  ExtractOptions options;
  options.Register(&command_line);
  const auto [rspecifier, segments, wspecifier] = command_line.Parse<3>();

  ExtractSegments(options, rspecifier, segments, wspecifier);
}

}  // namespace
}  // namespace jebena

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, jebena::kUsage, jebena::Run);
}
