#include "base/run_tool.h"
#include "base/strings.h"
#include "lm/arpa.h"
#include "lm/ngram_training.h"

namespace jebena {
namespace {

constexpr char kUsage[] =
    R"(Estimates a modified Kneser-Ney language model from lines of "ID words", and writes an ARPA file.
A second, smaller one suits a graph, whose paths the first can then rescore.
Usage: ngram-train [options] <text> <arpa-out> [<small-arpa-out>]
 e.g.: ngram-train --order=3 data/train/text data/lang/lm.arpa)";

void Write(const NgramModel &model, const std::string &name) {
  Output output(name, FileKind::kArpa);
  WriteArpa(model, &output);
  output.Close();
  JEBENA_LOG << "Wrote " << model.Ngrams().size() - 1 << " n-grams of " << Size(model.Words())
             << " words.";
}

void Run(CommandLine &command_line) {
  NgramOptions options;
  options.Register(&command_line);
  const std::vector<std::string> names = command_line.ParseBetween(2, 3);
  for (Index i = 1; i < Size(names); ++i) {
    if (EndsWith(names[i], ".gz") && !StartsWith(names[i], "|"))
      JEBENA_ERROR << names[i] << " would not be compressed. Write to '| gzip > " << names[i]
                   << "'.";
  }
  if (Size(names) == 3 && names[1] == names[2]) JEBENA_ERROR << "The two models need two names.";

  std::optional<NgramModel> small;
  const NgramModel model = TrainNgramModel(names[0], options, Size(names) == 3 ? &small : nullptr);
  Write(model, names[1]);
  if (small) Write(*small, names[2]);
}

}  // namespace
}  // namespace jebena

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, jebena::kUsage, jebena::Run);
}
