#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jebena {

// ASCII white space, whatever the locale. `c` may be a byte or EOF.
inline bool IsSpace(int c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

bool StartsWith(std::string_view text, std::string_view prefix);
bool EndsWith(std::string_view text, std::string_view suffix);
// Removes white space, Unicode's included, from both ends.
std::string_view Trim(std::string_view text);
std::string Lowercase(std::string_view text);

// The length in bytes of the well-formed UTF-8 character that begins the text; 0 if none does.
int Utf8Length(std::string_view text);

// Keeps empty fields, but an empty text has none.
std::vector<std::string> Split(std::string_view text, char separator);
// Splits at runs of white space, Unicode's included.
std::vector<std::string> SplitWords(std::string_view text);
std::string Join(const std::vector<std::string> &parts, std::string_view separator = " ");

// The whole text as a decimal int, Index, float or double; nothing if it is not one or does not
// fit. "inf" and "nan" are reals.
template <class Number>
std::optional<Number> ParseNumber(std::string_view text);

// The shortest text from which ParseNumber gives back exactly `value`.
template <class Number>
std::string NumberToText(Number value);

// Text from a file, made fit for a message: in quotes, shortened, and with control bytes escaped.
std::string Quoted(std::string_view text);

}  // namespace jebena
