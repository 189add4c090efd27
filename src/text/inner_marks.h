#pragma once

#include <string_view>

namespace jebena {

// Punctuation that is part of a word's spelling, such as the marks of it's, col·lecció and o‘zbek.
//
// Returns what is written for the mark at text[at], or nothing if it is not such a mark. Marks that
// people type for one another give the same. `language` is from LanguageOfCode, and may be empty.
std::u32string_view InnerMark(std::u32string_view text, std::size_t at, std::string_view language);

}  // namespace jebena
