#include "text/text_normalizer.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

#include "base/error.h"
#include "base/option_set.h"
#include "base/strings.h"

namespace jebena {
namespace {

using Text = std::u32string;

// The soft hyphen, direction marks and the word joiner.
constexpr std::u32string_view kLayoutHints = U"\u00ad\u200e\u200f\u2060";

const utf8proc_uint8_t *Bytes(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t *>(text.data());
}

utf8proc_category_t Category(char32_t c) { return utf8proc_category(static_cast<int>(c)); }

bool IsIn(char32_t c, utf8proc_category_t first, utf8proc_category_t last) {
  return Category(c) >= first && Category(c) <= last;
}

bool IsAnyOf(char32_t c, std::u32string_view set) { return set.find(c) != Text::npos; }
bool IsLetter(char32_t c) { return IsIn(c, UTF8PROC_CATEGORY_LU, UTF8PROC_CATEGORY_ME); }
bool IsDigit(char32_t c) { return Category(c) == UTF8PROC_CATEGORY_ND; }
// Chinese and Japanese are written without spaces. Hangul, though as wide, is not.
bool IsUnspaced(char32_t c) {
  return utf8proc_charwidth(static_cast<int>(c)) == 2 && !(c >= 0xac00 && c <= 0xd7a3);
}

Text Decode(std::string_view text) {
  Text decoded;
  for (std::string_view rest = text; !rest.empty();) {
    utf8proc_int32_t c = 0;
    const Index length = utf8proc_iterate(Bytes(rest), Size(rest), &c);
    if (length < 0) JEBENA_ERROR << Quoted(text) << " is not UTF-8.";
    if (c != 0xfeff) decoded.push_back(Category(c) == UTF8PROC_CATEGORY_CC ? U' ' : c);
    rest.remove_prefix(length);
  }
  return decoded;
}

std::string Encode(const Text &text) {
  std::string encoded;
  std::array<utf8proc_uint8_t, 4> bytes{};
  for (const char32_t c : text)
    encoded.append(bytes.begin(),
                   bytes.begin() + utf8proc_encode_char(static_cast<int>(c), bytes.data()));
  return encoded;
}

Text ToForm(const Text &text, const std::string &form) {
  if (form == "keep") return text;
  const std::string encoded = Encode(text);
  const int options = UTF8PROC_STABLE | UTF8PROC_COMPOSE | (form == "nfkc" ? UTF8PROC_COMPAT : 0);
  utf8proc_uint8_t *bytes = nullptr;
  const Index size =
      utf8proc_map(Bytes(encoded), Size(encoded), &bytes, static_cast<utf8proc_option_t>(options));
  const std::unique_ptr<void, void (*)(void *)> owner(bytes, std::free);
  if (size < 0)
    JEBENA_ERROR << "Cannot normalise " << Quoted(encoded) << ": " << utf8proc_errmsg(size);
  return Decode(std::string_view(reinterpret_cast<const char *>(bytes), size));
}

// The length of the tag that begins at `begin`; 0 if none does.
std::size_t TagLength(const Text &text, std::size_t begin) {
  constexpr std::u32string_view kOpening = U"[<{", kClosing = U"]>}";
  const std::size_t kind = kOpening.find(text[begin]);
  if (kind == Text::npos || text[begin + 1] == U' ') return 0;  // As in "a < b".
  const std::size_t end = text.find_first_of(U"[<{]>}", begin + 1);
  if (end == Text::npos || text[end] != kClosing[kind]) return 0;
  const auto is_operand = [](char32_t c) { return (IsLetter(c) || IsDigit(c)) && !IsUnspaced(c); };
  const bool is_comparison = text[begin] == U'<' && begin > 0 && is_operand(text[begin - 1]) &&
                             is_operand(text[end + 1]) && text.find(U' ', begin) < end;
  return is_comparison ? 0 : end + 1 - begin;  // As in "x<y and z>w".
}

// Those of Unicode's marks that are not read aloud, and the zero-width space.
bool IsPunctuation(char32_t c) {
  return c == U'\u200b' ||
         (IsIn(c, UTF8PROC_CATEGORY_PC, UTF8PROC_CATEGORY_PO) && !IsAnyOf(c, U"%&#@§"));
}

// The sign or point with which a number begins, as in -5, (-5) and .5; empty if `marks` are not
// that.
std::u32string_view NumberPrefix(char32_t before, std::u32string_view marks, char32_t after) {
  if (!IsAnyOf(before, U" =") || !IsDigit(after)) return U"";
  marks.remove_prefix(std::min(marks.find_first_not_of(U"([\"'“‘„«"), marks.size()));
  return marks == U"-" || marks == U"–" || marks == U"." || marks == U"-." ? marks : U"";
}

// What is left of a run of punctuation marks between two other characters.
std::u32string_view Residue(char32_t before, std::u32string_view marks, char32_t after) {
  if (IsUnspaced(before) && IsUnspaced(after)) return U"";
  if (const auto prefix = NumberPrefix(before, marks, after); !prefix.empty()) return prefix;
  if (marks.size() > 1) return U" ";
  if (IsAnyOf(marks[0], U".,:") && IsDigit(before) && IsDigit(after)) return marks;
  return IsAnyOf(marks[0], U"'’") && IsLetter(before) && IsLetter(after) ? U"'" : U" ";
}

Text InCase(const std::string &letter_case, char32_t before, char32_t c, char32_t after) {
  if (letter_case == "keep") return {c};
  if (letter_case == "upper")
    return c == U'ß' ? U"SS" : Text(1, utf8proc_toupper(static_cast<int>(c)));
  const bool is_final_sigma = c == U'Σ' && IsLetter(before) && !IsLetter(after);
  return is_final_sigma ? U"ς" : Text(1, utf8proc_tolower(static_cast<int>(c)));
}

}  // namespace

void TextNormalizer::Register(OptionSet *options) {
  options->RegisterChoice("unicode-form", &unicode_form, {"nfc", "nfkc", "keep"},
                          "nfc composes accents; nfkc also unifies ligatures and full-width forms");
  options->RegisterChoice("case", &letter_case, {"keep", "lower", "upper"}, "Of the transcripts");
  options->RegisterChoice(
      "punctuation", &punctuation, {"keep", "remove"},
      "Apostrophes within words, and the signs and points of numbers, always stay");
  options->RegisterChoice("tags", &tags, {"keep", "remove"}, "Such as [noise], <unk> and {breath}");
}

std::string TextNormalizer::ToConfigText() const {
  TextNormalizer copy = *this;
  OptionSet options;
  copy.Register(&options);
  return options.ToConfigText();
}

std::string TextNormalizer::operator()(std::string_view text) const {
  const Text source = ToForm(Decode(text), unicode_form);
  const bool removes_punctuation = punctuation == "remove";
  Text result;
  // A string's element at its size is a zero, which serves as what follows the last character.
  for (std::size_t begin = 0, end = 0; begin < source.size(); begin = end) {
    const char32_t before = begin > 0 ? source[begin - 1] : U' ', c = source[begin];
    end = begin + 1;
    if (const std::size_t length = TagLength(source, begin)) {
      end = begin + length;
      result += tags == "keep" ? source.substr(begin, length) : U" ";
    } else if (removes_punctuation && IsPunctuation(c)) {
      while (IsPunctuation(source[end]) && TagLength(source, end) == 0) ++end;
      result +=
          Residue(before, std::u32string_view{source}.substr(begin, end - begin), source[end]);
    } else if (!removes_punctuation || !IsAnyOf(c, kLayoutHints)) {
      result += InCase(letter_case, before, c, source[end]);
    }
  }
  // A change of case can leave a letter and its accent with a composed form.
  return Join(SplitWords(Encode(ToForm(result, unicode_form))));
}

}  // namespace jebena
