#pragma once

#include <string>
#include <vector>

#include "base/input.h"

namespace jebena {

struct JsgfToken {
  enum class Kind { kWord, kQuoted, kRuleName, kTag, kWeight, kSign, kEnd } kind;
  std::string text;  // Without its quotes or brackets.
  Index line;
};

struct JsgfTokens {
  std::string locale;             // The header's, if it names one.
  std::vector<JsgfToken> tokens;  // After the header, without comments, and with a kEnd.
};

// The text is in the encoding of its byte-order mark, or else of its header, or else of --encoding.
JsgfTokens ReadJsgfTokens(Input *input);

}  // namespace jebena
