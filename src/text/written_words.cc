#include "text/written_words.h"

#include <unicode/uchar.h>

#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "text/characters.h"
#include "text/match_key.h"
#include "text/scripts.h"
#include "text/text_normalizer.h"

namespace jebena {
namespace {

bool IsAnyDigit(char32_t c) { return u_isdigit(static_cast<UChar32>(c)); }

bool IsSpokenSign(char32_t c) {
  return std::u32string_view(U"%&+=@§°×").find(c) != std::u32string_view::npos ||
         (U_GET_GC_MASK(c) & U_GC_SC_MASK) != 0;
}

// How many words, from `first` on, make a tag such as [door slams]; 0 if they make none.
Index NumWordsOfTag(const std::vector<std::string> &words, Index first) {
  constexpr Index kMostWords = 6;
  const std::size_t kind = std::string_view("[{<").find(words[first][0]);
  if (kind == std::string_view::npos || Lowercase(words[first]) == "<unk>") return 0;
  for (Index i = first; i < std::min(first + kMostWords, Size(words)); ++i) {
    const std::size_t end = words[i].find("]}>"[kind]);
    if (end == std::string::npos) continue;
    return ComparedParts(words[i].substr(end + 1), /*is_turkic=*/false).empty() ? i + 1 - first : 0;
  }
  return 0;
}

// With any kind of line ending.
std::vector<std::string> LinesOfProse(std::string_view text) {
  std::vector<std::string> lines(1);
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i, 2) == "\r\n") continue;
    if (text[i] == '\n' || text[i] == '\r')
      lines.emplace_back();
    else
      lines.back() += text[i];
  }
  return lines;
}

}  // namespace

bool NeedsDividing(std::string_view text) {
  constexpr Index kLongestMeanWord = 4;
  Index num_words = 0, num_characters = 0;
  for (const std::string &word : SplitWords(text)) {
    if (!HasUnspacedScript(word)) continue;
    ++num_words;
    num_characters += Size(SplitUnspaced(word));
  }
  return num_words == 1 || num_characters > kLongestMeanWord * num_words;
}

std::vector<WrittenWord> ParseProse(std::string_view text, bool by_character) {
  std::vector<WrittenWord> result;
  std::vector<std::string> opening_marks;
  bool begins_paragraph = true;
  for (const std::string &line : LinesOfProse(text)) {
    const std::vector<std::string> words = SplitWords(TextNormalizer{"keep"}(line));
    begins_paragraph |= words.empty();
    bool begins_line = true;
    for (Index i = 0, tag_end = 0; i < Size(words); ++i) {
      const std::string &word = words[i];
      if (i >= tag_end) tag_end = i + NumWordsOfTag(words, i);
      if (i < tag_end || ComparedParts(word, /*is_turkic=*/false).empty()) {
        const bool opens = begins_line || !opening_marks.empty() || word == "«" || word == "(";
        (opens ? opening_marks : result.back().marks_after).push_back(word);
        continue;
      }
      bool follows_space = !(by_character && i == 0 && !begins_paragraph &&
                             JoinWithoutSpace(result.back().text, word));
      for (const std::string_view part :
           by_character ? SplitUnspaced(word) : std::vector<std::string_view>{word}) {
        if (!follows_space && ComparedParts(part, /*is_turkic=*/false).empty()) {
          result.back().text += part;
          continue;
        }
        result.push_back({std::string(part), std::exchange(opening_marks, {})});
        result.back().follows_space = std::exchange(follows_space, false);
        result.back().begins_paragraph = std::exchange(begins_paragraph, false);
      }
      begins_line = false;
    }
  }
  for (std::string &mark : opening_marks)
    if (!result.empty()) result.back().marks_after.push_back(std::move(mark));
  return result;
}

std::vector<std::string> ComparedParts(std::string_view word, bool is_turkic) {
  std::vector<std::string> parts;
  std::string signs;
  for (const std::string &key : Split(MatchKey(word, is_turkic), kKeyBoundary)) {
    std::string part;
    for (const std::string &character : SplitIntoCharacters({key})) {
      const char32_t c = FirstCodePoint(character);
      if (IsLetter(c) || IsAnyDigit(c)) part += character;
      if (IsSpokenSign(c)) signs += character;
    }
    if (!part.empty()) parts.push_back(std::move(part));
  }
  if (parts.empty() && !signs.empty()) parts.push_back(signs);
  return parts;
}

bool IsNumeral(std::string_view word) {
  const std::vector<std::string> characters = SplitIntoCharacters({std::string(word)});
  return std::any_of(characters.begin(), characters.end(), [](const std::string &character) {
    const char32_t c = FirstCodePoint(character);
    return IsAnyDigit(c) || IsSpokenSign(c);
  });
}

}  // namespace jebena
