#include "text/text_normalizer.h"

#include <unicode/locid.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>

#include <algorithm>
#include <utility>

#include "base/option_set.h"
#include "base/strings.h"
#include "text/characters.h"
#include "text/icu_status.h"
#include "text/inner_marks.h"
#include "text/language.h"

namespace jebena {
namespace {

using Text = std::u32string;

// What goes with the punctuation, but leaves no space: the soft hyphen, direction marks, the word
// joiner, and Armenian's marks of stress, exclamation, question and abbreviation, which stand
// within a word.
constexpr std::u32string_view kVanishingMarks = U"\u00ad\u200e\u200f\u2060\u055b\u055c\u055e\u055f";

bool IsAnyOf(char32_t c, std::u32string_view set) { return set.find(c) != Text::npos; }
bool IsDigit(char32_t c) { return u_isdigit(static_cast<UChar32>(c)); }

Text Decode(std::string_view text) {
  Text decoded;
  for (std::string_view rest = text; !rest.empty(); rest.remove_prefix(Utf8Length(rest))) {
    if (Utf8Length(rest) == 0) JEBENA_ERROR << Quoted(text) << " is not UTF-8.";
    const char32_t c = FirstCodePoint(rest);
    if (c != 0xfeff) decoded.push_back((U_GET_GC_MASK(c) & U_GC_CC_MASK) != 0 ? U' ' : c);
  }
  return decoded;
}

icu::UnicodeString ToIcu(std::u32string_view text) {
  icu::UnicodeString result;
  for (const char32_t c : text) result.append(static_cast<UChar32>(c));
  return result;
}

std::string InForm(icu::UnicodeString text, const std::string &form) {
  if (form != "keep") {
    IcuStatus status;
    const icu::Normalizer2 *normalizer = form == "nfkc" ? icu::Normalizer2::getNFKCInstance(status)
                                                        : icu::Normalizer2::getNFCInstance(status);
    status.assertSuccess();
    text = normalizer->normalize(text, status);
    status.assertSuccess();
  }
  std::string bytes;
  return text.toUTF8String(bytes);
}

// The length of the tag that begins at `begin`; 0 if none does.
std::size_t TagLength(const Text &text, std::size_t begin) {
  constexpr std::u32string_view kOpening = U"[<{", kClosing = U"]>}";
  const std::size_t kind = kOpening.find(text[begin]);
  if (kind == Text::npos || text[begin + 1] == U' ') return 0;  // As in "a < b".
  const std::size_t end = text.find_first_of(U"[<{]>}", begin + 1);
  if (end == Text::npos || text[end] != kClosing[kind]) return 0;
  const auto is_operand = [](char32_t c) {
    return (IsLetter(c) || IsDigit(c)) && !IsWrittenWithoutSpaces(c);
  };
  const bool is_comparison = text[begin] == U'<' && begin > 0 && is_operand(text[begin - 1]) &&
                             is_operand(text[end + 1]) && text.find(U' ', begin) < end;
  return is_comparison ? 0 : end + 1 - begin;  // As in "x<y and z>w".
}

// Those of Unicode's marks that are not read aloud, and the zero-width space.
bool IsSilentMark(char32_t c) {
  return c == U'\u200b' || (IsPunctuation(c) && !IsAnyOf(c, U"%&#@§"));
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
  if (marks.find_first_not_of(kVanishingMarks) == Text::npos) return U"";
  if (IsWrittenWithoutSpaces(before) && IsWrittenWithoutSpaces(after)) return U"";
  if (const auto prefix = NumberPrefix(before, marks, after); !prefix.empty()) return prefix;
  const bool is_in_number =
      marks.size() == 1 && IsAnyOf(marks[0], U".,:") && IsDigit(before) && IsDigit(after);
  return is_in_number ? marks : U" ";
}

// Uzbek, Ukrainian and Belarusian are also typed with letters and accents that look like one.
void UnifyApostrophes(const std::string &language, Text *text) {
  if (language != "uz" && language != "uk" && language != "be") return;
  std::replace_if(
      text->begin(), text->end(), [](char32_t c) { return IsAnyOf(c, U"\u02bb\u02bc`"); }, U'\'');
}

// Between letters, an accent or a prime is a typed apostrophe, and in Mongolian a narrow space
// joins an ending to its word. NFKC would make a space of the first and the last.
void MendWords(Text *text) {
  for (std::size_t i = 1; i + 1 < text->size(); ++i) {
    char32_t &c = (*text)[i];
    if (!IsAnyOf(c, U"´′\u202f") || !IsLetter((*text)[i - 1]) || !IsLetter((*text)[i + 1]))
      continue;
    if (c != U'\u202f')
      c = U'\'';
    else if (ublock_getCode(static_cast<UChar32>((*text)[i + 1])) == UBLOCK_MONGOLIAN)
      c = U'\u180e';  // The vowel separator, which is no space.
  }
}

icu::UnicodeString InCase(const Text &text, const std::string &letter_case,
                          const std::string &language) {
  icu::UnicodeString result = ToIcu(text);
  if (letter_case == "keep") return result;
  const icu::Locale locale(language.c_str());
  if (letter_case == "upper") return result.toUpper(locale);
  // Outside Turkish and Azeri, Unicode would put a second dot on the i of İstanbul.
  return result.findAndReplace(u'İ', u'i').toLower(locale);
}

}  // namespace

void TextNormalizer::Register(OptionSet *options) {
  options->RegisterChoice("unicode-form", &unicode_form, {"nfc", "nfkc", "keep"},
                          "nfc composes accents; nfkc also unifies ligatures and full-width forms");
  options->RegisterChoice("case", &letter_case, {"keep", "lower", "upper"}, "Of the transcripts");
  options->Register("language", &language,
                    "A code such as tr or el, for that language's rules of case and of marks "
                    "within words");
  options->RegisterChoice(
      "punctuation", &punctuation, {"keep", "remove"},
      "Marks that are part of a word, and the signs and points of numbers, always stay");
  options->RegisterChoice("tags", &tags, {"keep", "remove"}, "Such as [noise], <unk> and {breath}");
}

void TextNormalizer::Check() const { LanguageOfCode(language); }

std::string TextNormalizer::ToConfigText() const {
  TextNormalizer copy = *this;
  OptionSet options;
  copy.Register(&options);
  return options.ToConfigText();
}

std::string TextNormalizer::operator()(std::string_view text) const {
  const std::string iso_language = LanguageOfCode(language);
  const bool removes_punctuation = punctuation == "remove";
  Text source = Decode(text);
  if (removes_punctuation || unicode_form == "nfkc") MendWords(&source);
  source = Decode(InForm(ToIcu(source), unicode_form));
  if (removes_punctuation) UnifyApostrophes(iso_language, &source);
  icu::UnicodeString result;
  Text prose;  // Since the last tag. A letter's case may depend on its neighbours.
  // A string's element at its size is a zero, which serves as what follows the last character.
  for (std::size_t begin = 0, end = 0; begin < source.size(); begin = end) {
    const char32_t before = begin > 0 ? source[begin - 1] : U' ', c = source[begin];
    end = begin + 1;
    if (const std::size_t length = TagLength(source, begin)) {
      end = begin + length;
      result += InCase(std::exchange(prose, {}), letter_case, iso_language);
      result += ToIcu(tags == "keep" ? source.substr(begin, length) : U" ");
    } else if (!removes_punctuation || !IsSilentMark(c)) {
      if (!removes_punctuation || !IsAnyOf(c, kVanishingMarks)) prose += c;
    } else if (const auto mark = InnerMark(source, begin, iso_language); !mark.empty()) {
      prose += mark;
    } else {
      while (IsSilentMark(source[end]) && TagLength(source, end) == 0) ++end;
      prose += Residue(before, std::u32string_view{source}.substr(begin, end - begin), source[end]);
    }
  }
  result += InCase(prose, letter_case, iso_language);
  // A change of case can leave a letter and its accent with a composed form.
  return Join(SplitWords(InForm(result, unicode_form)));
}

}  // namespace jebena
