#pragma once

#include <string>
#include <string_view>
#include <vector>

// Prose as people write it, divided into the words that a speaker would say.

namespace jebena {

struct WrittenWord {
  std::string text;  // With its case and punctuation.
  // What stands apart beside it and is not said, such as a dash or [music].
  std::vector<std::string> marks_before{}, marks_after{};
  bool follows_space = true, begins_paragraph = false;
};

// Whether the text has a script without spaces that nobody has divided into words.
bool NeedsDividing(std::string_view text);

// A blank line begins a paragraph. With `by_character`, each character of a script without spaces
// is a word. Throws unless the text is UTF-8.
std::vector<WrittenWord> ParseProse(std::string_view text, bool by_character);

// The parts of a word that are compared: in one case, and with only letters and digits. So
// "Well-known," gives "well" and "known". A script without spaces has a part for each character.
std::vector<std::string> ComparedParts(std::string_view word, bool is_turkic);

// Whether it has a digit or is a sign such as %, so that its letters do not tell how it is said.
bool IsNumeral(std::string_view word);

}  // namespace jebena
