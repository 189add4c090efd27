#include "base/run_tool.h"
#include "text/alignment_table.h"

namespace jebena {
namespace {

constexpr char kUsage[] =
    R"(Pairs the words of references and hypotheses, as in "ID a a ; b <eps> ; c d".
Usage: align-text [options] <ref-rspecifier> <hyp-rspecifier> <alignment-wspecifier>
 e.g.: align-text ark:data/test/text ark:exp/test.hyp ark,t:-)";

void Run(CommandLine &command_line) {
  AlignTextOptions options;
  options.Register(&command_line);
  const auto [ref_rspecifier, hyp_rspecifier, wspecifier] = command_line.Parse<3>();

  AlignTables(options, ref_rspecifier, hyp_rspecifier, wspecifier);
}

}  // namespace
}  // namespace jebena

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, jebena::kUsage, jebena::Run);
}
