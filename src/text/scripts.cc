#include "text/scripts.h"

#include <unicode/brkiter.h>
#include <unicode/uchar.h>

#include <algorithm>
#include <memory>

#include "base/strings.h"
#include "text/characters.h"
#include "text/icu_status.h"

namespace jebena {
namespace {

Index FirstLength(std::string_view text) { return std::max(Utf8Length(text), 1); }

bool BeginsWithMarkOrPunctuation(std::string_view text) {
  return (U_GET_GC_MASK(FirstCodePoint(text)) & (U_GC_M_MASK | U_GC_P_MASK)) != 0;
}

int NumColumns(char32_t c) {
  if ((U_GET_GC_MASK(c) & (U_GC_M_MASK | U_GC_CC_MASK | U_GC_CF_MASK)) != 0) return 0;
  const int width = u_getIntPropertyValue(static_cast<UChar32>(c), UCHAR_EAST_ASIAN_WIDTH);
  return width == U_EA_WIDE || width == U_EA_FULLWIDTH ? 2 : 1;
}

std::unique_ptr<icu::BreakIterator> MakeWordBreaker() {
  IcuStatus status;
  std::unique_ptr<icu::BreakIterator> breaker(
      icu::BreakIterator::createWordInstance(icu::Locale::getRoot(), status));
  status.assertSuccess();
  return breaker;
}

}  // namespace

std::vector<std::string_view> SplitUnspaced(std::string_view word) {
  std::vector<std::string_view> parts;
  bool has_letter = false, was_unspaced = false;
  Index begin = 0;
  for (Index at = 0; at < Size(word); at += FirstLength(word.substr(at))) {
    if (BeginsWithMarkOrPunctuation(word.substr(at))) continue;
    const bool is_unspaced = IsWrittenWithoutSpaces(word.substr(at));
    if (has_letter && (was_unspaced || is_unspaced)) {
      parts.push_back(word.substr(begin, at - begin));
      begin = at;
    }
    has_letter = true;
    was_unspaced = is_unspaced;
  }
  parts.push_back(word.substr(begin));
  return parts;
}

std::vector<std::string> SplitMixed(const std::vector<std::string> &words) {
  std::vector<std::string> units;
  for (const std::string &word : words) {
    bool is_in_word = false, follows_character = false;
    for (const std::string &character : SplitIntoCharacters({word})) {
      const char32_t c = FirstCodePoint(character);
      const bool stands_alone =
          IsWrittenWithoutSpaces(c) || (IsPunctuation(c) && NumColumns(c) == 2) ||
          (follows_character && u_hasBinaryProperty(c, UCHAR_TERMINAL_PUNCTUATION));
      if (stands_alone || !is_in_word) units.emplace_back();
      units.back() += character;
      is_in_word = !stands_alone;
      follows_character = stands_alone;
    }
  }
  return units;
}

std::vector<std::string> SplitByDictionary(const std::vector<std::string> &words) {
  thread_local const std::unique_ptr<icu::BreakIterator> breaker = MakeWordBreaker();
  std::vector<std::string> parts;
  for (const std::string &word : words) {
    if (!HasUnspacedScript(word)) {
      parts.push_back(word);
      continue;
    }
    const auto text = icu::UnicodeString::fromUTF8(word);
    breaker->setText(text);
    for (int begin = 0, end = 0; begin < text.length(); begin = end) {
      end = breaker->next();
      // ICU would also cut a tag or a hyphenated word of another script.
      if (begin == 0 || IsWrittenWithoutSpaces(text.char32At(begin - 1)) ||
          IsWrittenWithoutSpaces(text.char32At(begin)))
        parts.emplace_back();
      text.tempSubStringBetween(begin, end).toUTF8String(parts.back());
    }
  }
  return parts;
}

bool HasUnspacedScript(std::string_view text) {
  for (; !text.empty(); text.remove_prefix(FirstLength(text)))
    if (IsWrittenWithoutSpaces(text)) return true;
  return false;
}

bool EndsInUnspacedScript(std::string_view text) {
  return IsWrittenWithoutSpaces(SplitUnspaced(text).back());
}

bool JoinWithoutSpace(std::string_view before, std::string_view after) {
  return IsWrittenWithoutSpaces(after) && EndsInUnspacedScript(before);
}

Index DisplayWidth(std::string_view text) {
  Index width = 0;
  for (; !text.empty(); text.remove_prefix(FirstLength(text)))
    width += NumColumns(FirstCodePoint(text));
  return width;
}

}  // namespace jebena
