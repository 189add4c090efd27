#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/settings/text_statistics.h"
#include "text/tokenizer_training.h"

namespace jebena {

// What the user has settled about the tokens.
struct TokenChoice {
  std::optional<TokenizerType> type{};
  Index vocab_size = 0;  // 0 leaves it open.

  bool IsOpen() const { return !type && vocab_size == 0; }
  void Register(OptionSet *options);
};

// As --token-type has it.
std::string TokenTypeName(TokenizerType type);

// Whole words for a closed vocabulary, characters for a large alphabet, and otherwise BPE.
TokenizerOptions ChooseTokens(const TextStatistics &text, const TokenChoice &choice = {});

// Whether so few of the text's tokens are unknown that a model can keep this tokeniser.
bool SpellsText(const Tokenizer &tokenizer, const std::vector<std::string> &transcripts);

}  // namespace jebena
