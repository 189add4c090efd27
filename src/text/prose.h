#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "text/tokenizer.h"

// Models that write case and punctuation, and text that may have them or not.

namespace jebena {

// In lower case, with no punctuation.
std::string AsSpoken(std::string_view text);

// Whether the token is a control token or mere punctuation.
bool IsUnspoken(Index token, const Tokenizer &tokenizer);
// Those of a foreign tokeniser, blank aside, which it may write though a graph or a language model
// lacks them. Another tokeniser has none.
std::vector<Index> UnspokenTokens(const Tokenizer &tokenizer);

// How a model may write the word: as it is, which comes first. With a foreign tokeniser, also
// without punctuation, in lower case and with a capital.
std::vector<std::string> WrittenForms(const std::string &word, const Tokenizer &tokenizer);

// Whether a sentence ends between these two words.
bool EndsSentence(std::string_view word, std::string_view next_word);

}  // namespace jebena
