#pragma once

#include <string>

#include "base/index.h"

// Serialised SentencePiece models, for tokenisers that other toolkits trained.

namespace jebena {

// From the text of a tokenizer.json with a BPE model. It has the tokens below `num_tokens` in
// order, but for `blank`.
std::string SentencePieceFromJson(const std::string &json, Index num_tokens, Index blank);

// The same model with <blk> before its first piece.
std::string WithBlankFirst(const std::string &model);

}  // namespace jebena
