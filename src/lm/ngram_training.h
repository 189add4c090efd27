#pragma once

#include <optional>
#include <string>

#include "lm/ngram_model.h"

namespace jebena {

class OptionSet;

struct NgramOptions {
  Index order = 3;
  double prune = 0, prune_small = 1e-7;
  bool ids = true;
  std::string split_words = "auto";  // Or yes, or no.

  void Register(OptionSet *options);
};

// A modified Kneser-Ney model of the text with this Kaldi name, which has a sentence a line. If
// `small` is given, it receives the same model under the options' other threshold.
NgramModel TrainNgramModel(const std::string &text_name, const NgramOptions &options,
                           std::optional<NgramModel> *small = nullptr);

}  // namespace jebena
