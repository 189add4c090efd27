#pragma once

#include <string>
#include <vector>

namespace jebena {

class OptionSet;

struct ScoreOptions {
  std::string mode = "strict", per_utterance, language;
  bool cer = false, mer = false, normalize = false, bootstrap = false, text = false;

  void Register(OptionSet *options);
  const char *RateName() const { return cer ? "CER" : mer ? "MER" : "WER"; }
};

// Prints the error rates of one or two systems as Kaldi's compute-wer does, and compares two.
// `rspecifiers` are the references' and then each system's.
void ScoreTables(const ScoreOptions &options, const std::vector<std::string> &rspecifiers);

}  // namespace jebena
