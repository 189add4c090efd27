#pragma once

#include <string>

#include "lm/ngram_model.h"

namespace jebena {

class OptionSet;

struct NgramOptions {
  Index order = 3;
  double prune = 0;
  bool ids = true;
  std::string split_words = "auto";  // Or yes, or no.

  void Register(OptionSet *options);
};

// A modified Kneser-Ney model of the text with this Kaldi name, which has a sentence a line.
NgramModel TrainNgramModel(const std::string &text_name, const NgramOptions &options);

}  // namespace jebena
