#include "base/run_tool.h"
#include "base/strings.h"
#include "lm/arpa.h"
#include "lm/ngram_training.h"

namespace jebena {
namespace {

constexpr char kUsage[] =
    R"(Estimates a modified Kneser-Ney language model from lines of "ID words", and writes an ARPA file.
Usage: ngram-train [options] <text> <arpa-out>
 e.g.: ngram-train --order=3 data/train/text data/lang/lm.arpa)";

void Run(CommandLine &command_line) {
  NgramOptions options;
  options.Register(&command_line);
  const auto [text, arpa] = command_line.Parse<2>();
  if (EndsWith(arpa, ".gz") && !StartsWith(arpa, "|"))
    JEBENA_ERROR << arpa << " would not be compressed. Write to '| gzip > " << arpa << "'.";

  const NgramModel model = TrainNgramModel(text, options);
  Output output(arpa, FileKind::kArpa);
  WriteArpa(model, &output);
  output.Close();
  JEBENA_LOG << "Wrote " << model.Ngrams().size() - 1 << " n-grams of " << Size(model.Words())
             << " words.";
}

}  // namespace
}  // namespace jebena

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, jebena::kUsage, jebena::Run);
}
