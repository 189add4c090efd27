#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/index.h"

// Writing systems that put no spaces between words: Chinese, Japanese, Thai and their kin.

namespace jebena {

// Parts that add up to the word: each character of such a script with its marks and punctuation,
// and each run of anything else.
std::vector<std::string_view> SplitUnspaced(std::string_view word);

// The units of the mixed error rate: each code point of such a script or of its punctuation, and
// each word of any other.
std::vector<std::string> SplitMixed(const std::vector<std::string> &words);

// Cuts the runs of such a script into words, by ICU's dictionaries.
std::vector<std::string> SplitByDictionary(const std::vector<std::string> &words);

bool HasUnspacedScript(std::string_view text);
// Marks and punctuation aside.
bool EndsInUnspacedScript(std::string_view text);
// Whether text that ends and text that begins so are written with no space between them.
bool JoinWithoutSpace(std::string_view before, std::string_view after);

// In columns of a terminal, where a Chinese character takes two.
Index DisplayWidth(std::string_view text);

}  // namespace jebena
