#include "text/characters.h"

#include <unicode/uchar.h>
#include <unicode/uscript.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <array>

#include "base/index.h"
#include "base/strings.h"

namespace jebena {

std::vector<std::string> SplitIntoCharacters(const std::vector<std::string> &words) {
  std::vector<std::string> characters;
  for (std::string_view word : words) {
    while (!word.empty()) {
      characters.emplace_back(word.substr(0, std::max(Utf8Length(word), 1)));
      word.remove_prefix(characters.back().size());
    }
  }
  return characters;
}

char32_t FirstCodePoint(std::string_view text) {
  const int length = Utf8Length(text);
  if (length == 0) return U'\ufffd';
  const auto *bytes = reinterpret_cast<const std::uint8_t *>(text.data());
  int at = 0;
  UChar32 c = 0;
  U8_NEXT_UNSAFE(bytes, at, c);
  return c;
}

bool IsLetter(char32_t c) { return (U_GET_GC_MASK(c) & (U_GC_L_MASK | U_GC_M_MASK)) != 0; }

bool IsPunctuation(char32_t c) { return (U_GET_GC_MASK(c) & U_GC_P_MASK) != 0; }

bool IsWrittenWithoutSpaces(char32_t c) {
  if (c < 0x80) return false;
  // Tibetan has no spaces either, but breaks its lines only between syllables.
  const auto is_unspaced = [](UScriptCode script) {
    return uscript_breaksBetweenLetters(script) || script == USCRIPT_TIBETAN;
  };
  UErrorCode status = U_ZERO_ERROR;
  const auto code_point = static_cast<UChar32>(c);
  if (!IsLetter(c)) return is_unspaced(uscript_getScript(code_point, &status));
  // A letter may belong to several scripts, as the long vowel of both kanas does.
  std::array<UScriptCode, 32> scripts{};
  const int count =
      uscript_getScriptExtensions(code_point, scripts.data(), scripts.size(), &status);
  return U_SUCCESS(status) && std::all_of(scripts.begin(), scripts.begin() + count, is_unspaced);
}

}  // namespace jebena
