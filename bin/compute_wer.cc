#include "base/run_tool.h"
#include "text/scoring.h"

namespace jebena {
namespace {

constexpr char kUsage[] = R"(Computes the word error rate of hypotheses against references.
Given a second system's hypotheses, it also says whether they are reliably better.
Usage: compute-wer [options] <ref-rspecifier> <hyp-rspecifier> [<hyp2-rspecifier>]
 e.g.: compute-wer ark:data/test/text ark:exp/test.hyp
       compute-wer --cer --bootstrap --per-utterance=errors.tsv ark:text ark:test.hyp
       compute-wer --mer --normalize ark:text ark:test.hyp)";

void Run(CommandLine &command_line) {
  ScoreOptions options;
  options.Register(&command_line);
  const std::vector<std::string> rspecifiers = command_line.ParseBetween(2, 3);

  ScoreTables(options, rspecifiers);
}

}  // namespace
}  // namespace jebena

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, jebena::kUsage, jebena::Run);
}
