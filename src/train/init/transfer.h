#pragma once

#include <string>
#include <vector>

#include "io/safetensors.h"
#include "nn/parameters.h"
#include "text/tokenizer.h"

namespace jebena {

// Where the pieces of a new tokeniser are in an old one: by spelling, or failing that, by spelling
// without regard to the case of ASCII letters.
struct TokenMatch {
  TokenMatch(const Tokenizer &old_tokenizer, const Tokenizer &new_tokenizer);

  Index NumNew() const;

  std::vector<Index> old_ids;  // By new id; -1 for a new piece.
};

// A model file's parameters, for a network of the same architecture that may have other heads and
// tokens. What the file lacks is `fresh`. In a tensor with a row for each token, a new piece starts
// near the mean of the old ones, which makes it neither likely nor impossible. Warns if the option
// `freeze` would keep such values from being trained.
ParameterSource TransferredParameters(const SafetensorsReader &file, TokenMatch match,
                                      ParameterSource fresh, std::string freeze);

}  // namespace jebena
