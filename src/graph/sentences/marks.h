#pragma once

#include <string>
#include <string_view>

#include "base/strings.h"
#include "lm/vocabulary.h"

// Beside words, a graph of sentences writes marks: tags, kSentenceEnd and kUnwrittenWord.

namespace jebena {

// Ends a word for which the grammar writes nothing.
inline constexpr std::string_view kUnwrittenWord = "<word>";

inline std::string OutputOfTag(std::string_view tag) { return "{" + std::string(tag) + "}"; }
inline bool IsTag(std::string_view output) {
  return StartsWith(output, "{") && EndsWith(output, "}");
}
inline std::string TagOfOutput(std::string_view output) {
  return std::string(output.substr(1, output.size() - 2));
}

inline bool IsSentenceMark(std::string_view output) {
  return IsTag(output) || output == kSentenceEnd || output == kUnwrittenWord;
}

}  // namespace jebena
