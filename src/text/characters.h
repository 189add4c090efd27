#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace jebena {

// The Unicode code points of all the words, each as a word.
std::vector<std::string> SplitIntoCharacters(const std::vector<std::string> &words);

// U+FFFD if the text does not begin with a well-formed character.
char32_t FirstCodePoint(std::string_view text);

// Whether its category in Unicode is a letter or a combining mark; whether it is punctuation.
bool IsLetter(char32_t c);
bool IsPunctuation(char32_t c);

// Whether it is of Chinese, Japanese, Thai or another script that Unicode lists as having no spaces
// between words. Punctuation that scripts share is not.
bool IsWrittenWithoutSpaces(char32_t c);
// Whether the text begins with such a character.
inline bool IsWrittenWithoutSpaces(std::string_view text) {
  return IsWrittenWithoutSpaces(FirstCodePoint(text));
}

}  // namespace jebena
