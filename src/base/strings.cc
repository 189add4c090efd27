#include "base/strings.h"

#include <fmt/format.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "base/index.h"

namespace jebena {
namespace {

// The code point that begins a text which is not empty, negative if ill-formed, and its bytes.
std::pair<UChar32, int> FirstCharacter(std::string_view text) {
  const auto *bytes = reinterpret_cast<const unsigned char *>(text.data());
  const auto size = static_cast<int>(std::min<Index>(Size(text), U8_MAX_LENGTH));
  int length = 0;
  UChar32 code = 0;
  U8_NEXT(bytes, length, size, code);
  return {code, length};
}

// The length in bytes of the white-space character that begins the text; 0 if none does.
std::size_t SpaceLength(std::string_view text) {
  if (text.empty()) return 0;
  if (static_cast<unsigned char>(text[0]) < 0x80) return IsSpace(text[0]) ? 1 : 0;
  const auto [code, length] = FirstCharacter(text);
  return code >= 0 && u_isUWhiteSpace(code) != 0 ? length : 0;
}

}  // namespace

bool StartsWith(std::string_view text, std::string_view prefix) {
  return text.substr(0, prefix.size()) == prefix;
}

bool EndsWith(std::string_view text, std::string_view suffix) {
  return text.size() >= suffix.size() && text.substr(text.size() - suffix.size()) == suffix;
}

std::string_view Trim(std::string_view text) {
  while (const std::size_t length = SpaceLength(text)) text.remove_prefix(length);
  for (std::size_t length = 1; length <= 3 && length <= text.size(); ++length) {
    if (SpaceLength(text.substr(text.size() - length)) == length) {
      text.remove_suffix(length);
      length = 0;
    }
  }
  return text;
}

std::string Lowercase(std::string_view text) {
  std::string result(text);
  for (char &c : result) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return result;
}

int Utf8Length(std::string_view text) {
  if (text.empty()) return 0;
  const auto [code, length] = FirstCharacter(text);
  return code >= 0 ? length : 0;
}

std::vector<std::string> Split(std::string_view text, char separator) {
  std::vector<std::string> fields;
  for (std::size_t begin = 0; !text.empty() && begin <= text.size();) {
    const std::size_t end = std::min(text.find(separator, begin), text.size());
    fields.emplace_back(text.substr(begin, end - begin));
    begin = end + 1;
  }
  return fields;
}

std::vector<std::string> SplitWords(std::string_view text) {
  std::vector<std::string> words;
  while (!text.empty()) {
    std::size_t end = 0;
    while (end < text.size() && SpaceLength(text.substr(end)) == 0) ++end;
    if (end > 0) words.emplace_back(text.substr(0, end));
    text.remove_prefix(end + SpaceLength(text.substr(end)));
  }
  return words;
}

std::string Join(const std::vector<std::string> &parts, std::string_view separator) {
  std::string text;
  for (Index i = 0; i < Size(parts); ++i) text.append(i > 0 ? separator : "").append(parts[i]);
  return text;
}

template <class Number>
std::optional<Number> ParseNumber(std::string_view text) {
  if (StartsWith(text, "+") && !StartsWith(text, "+-")) text.remove_prefix(1);
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

template <class Number>
std::string NumberToText(Number value) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr};
}

template std::optional<int> ParseNumber(std::string_view);
template std::optional<Index> ParseNumber(std::string_view);
template std::optional<float> ParseNumber(std::string_view);
template std::optional<double> ParseNumber(std::string_view);
template std::string NumberToText(int);
template std::string NumberToText(Index);
template std::string NumberToText(float);
template std::string NumberToText(double);

std::string Quoted(std::string_view text) {
  constexpr Index kMaxLength = 120;
  std::string result = "'";
  while (!text.empty() && Size(result) < kMaxLength) {
    const unsigned byte = static_cast<unsigned char>(text[0]);
    const int length = byte < ' ' || byte == 0x7f ? 0 : Utf8Length(text);
    result += length > 0 ? std::string(text.substr(0, length)) : fmt::format("\\x{:02x}", byte);
    text.remove_prefix(std::max(length, 1));
  }
  return result + (text.empty() ? "'" : "...'");
}

}  // namespace jebena
