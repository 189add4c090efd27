#include "text/inner_marks.h"

#include <unicode/uchar.h>

#include <algorithm>
#include <string>

#include "text/characters.h"

namespace jebena {
namespace {

bool IsOneOf(char32_t c, std::u32string_view set) { return set.find(c) != set.npos; }

bool IsHebrewLetter(char32_t c) {
  return IsLetter(c) && ublock_getCode(static_cast<UChar32>(c)) == UBLOCK_HEBREW;
}

// Keyboards give ' for the geresh and " for the gershayim. After four letters the geresh makes
// another sound, and so may end a word.
std::u32string_view HebrewMark(char32_t before, char32_t mark, char32_t after) {
  if (IsOneOf(mark, U"\u05f4\"”") && IsHebrewLetter(after)) return U"\u05f4";
  const bool is_geresh = mark == U'\u05f3' ||
                         (IsOneOf(mark, U"'’") &&
                          (IsHebrewLetter(after) || IsOneOf(before, U"\u05d2\u05d6\u05e5\u05e6")));
  return is_geresh ? U"\u05f3" : U"";
}

// An opening quotation mark serves in Uzbek's letters o‘ and g‘, and for the glottal stop before a
// vowel in Hawaiian and its kin. The ending of dog‘s and ging‘s is neither.
bool IsTurnedComma(char32_t before, char32_t after, char32_t next, std::string_view language) {
  if (!language.empty()) return language != "en" && language != "de";
  if (IsOneOf(before, U"oOgG")) return !IsOneOf(after, U"sS") || IsLetter(next);
  constexpr std::u32string_view kVowels = U"aeiouāēīōūAEIOUĀĒĪŌŪ";
  return IsOneOf(before, kVowels) && IsOneOf(after, kVowels);
}

// Whether the rest of the word is one of the endings, as in Lehrer*innen and étudiant·e·s.
bool BeginsInclusiveEnding(std::u32string_view rest, std::u32string_view endings) {
  const std::u32string word(rest.begin(), std::find_if_not(rest.begin(), rest.end(), IsLetter));
  return (U" " + std::u32string(endings) + U" ").find(U" " + word + U" ") != std::u32string::npos;
}

}  // namespace

std::u32string_view InnerMark(std::u32string_view text, std::size_t at, std::string_view language) {
  const auto character = [&](std::size_t i) { return i < text.size() ? text[i] : U' '; };
  const char32_t before = character(at - 1), mark = text[at], after = character(at + 1);
  if (!IsLetter(before)) return U"";
  if (IsHebrewLetter(before)) return HebrewMark(before, mark, after);
  if (language == "uz" && IsOneOf(before, U"oOgG") && IsOneOf(mark, U"'‘’")) return U"'";
  if (!IsLetter(after)) return U"";
  switch (mark) {
    case U'\'':
    case U'’':
    case U'\u055a':  // Armenian's.
      return IsWrittenWithoutSpaces(before) && IsWrittenWithoutSpaces(after) ? U"" : U"'";
    case U'‘':
      return IsTurnedComma(before, after, character(at + 2), language) ? U"'" : U"";
    case U'·':
    case U'•':
    case U'\u2027': {  // Catalan's l·l, and Occitan's n·h and s·h.
      const bool parts_digraph = (IsOneOf(before, U"lL") && IsOneOf(after, U"lL")) ||
                                 (IsOneOf(before, U"nNsS") && IsOneOf(after, U"hH"));
      return parts_digraph || BeginsInclusiveEnding(
                                  text.substr(at + 1),
                                  U"in innen e es s ne nes le les se ses rice rices euse euses")
                 ? U"·"
                 : U"";
    }
    case U'*':
    case U'_':
      return BeginsInclusiveEnding(text.substr(at + 1), U"in innen") ? text.substr(at, 1) : U"";
    case U':':  // Before an ending, as in EU:n.
      return language == "fi" || language == "sv" ||
                     BeginsInclusiveEnding(text.substr(at + 1), U"in innen")
                 ? U":"
                 : U"";
    case U',': {  // The Greek word ό,τι.
      const bool begins_word = !IsLetter(character(at - 2));
      return begins_word && IsOneOf(before, U"όΌΟ") && IsOneOf(after, U"τΤ") ? U"," : U"";
    }
    case U'\u0f0b':
    case U'\u0f0c':  // Between Tibetan syllables.
      return U"\u0f0b";
    default:
      return U"";
  }
}

}  // namespace jebena
