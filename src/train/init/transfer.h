#pragma once

#include <vector>

#include "train/init/float_model.h"
#include "train/train_options.h"

namespace jebena {

// Where the pieces of a new tokeniser are in an old one: by spelling, or failing that, by spelling
// without regard to the case of ASCII letters.
struct TokenMatch {
  TokenMatch(const Tokenizer &old_tokenizer, const Tokenizer &new_tokenizer);

  Index NumNew() const;

  std::vector<Index> old_ids;  // By new id; -1 for a new piece.
};

// A model's parameters, for a network of the same architecture that may have other heads and
// tokens, and with the parts frozen that the options say. What the model lacks is fresh. In a
// tensor with a row for each token, a new piece starts near the mean of the old ones, which makes
// it neither likely nor impossible. Warns if such values are frozen. The result may outlive
// `initial`.
ParameterSource TransferredParameters(const FloatModel &initial, const Tokenizer &tokenizer,
                                      const TrainOptions &options);

}  // namespace jebena
