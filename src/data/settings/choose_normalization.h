#pragma once

#include <optional>
#include <string>
#include <vector>

#include "text/text_normalizer.h"
#include "text/tokenizer.h"

namespace jebena {

struct NormalizationChoice {
  std::string text = "auto";  // Or plain, or keep.
  std::string language{};

  void Register(OptionSet *options);
};

// How to treat the transcripts of a training set, and so those of dev and test. Nothing if they are
// best left as they are. With the tokeniser of a model to fine-tune, they take the case it spells,
// and prose stays prose if the model writes that.
std::optional<TextNormalizer> ChooseNormalization(const std::vector<std::string> &transcripts,
                                                  const std::optional<Tokenizer> &tokenizer,
                                                  const NormalizationChoice &choice);

// How to write a model's labels: like the user's transcripts, if there are any examples, and in a
// case that the tokeniser spells.
TextNormalizer StyleOfLabels(const std::vector<std::string> &labels,
                             const std::vector<std::string> &examples,
                             const std::optional<Tokenizer> &tokenizer);

}  // namespace jebena
