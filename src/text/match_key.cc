#include "text/match_key.h"

#include <unicode/normalizer2.h>
#include <unicode/uchar.h>

#include <algorithm>

#include "base/strings.h"
#include "text/characters.h"
#include "text/icu_status.h"

namespace jebena {
namespace {

bool IsAscii(char byte) { return (byte & 0x80) == 0; }

std::string Folded(std::string_view text, bool is_turkic) {
  if (!is_turkic && std::all_of(text.begin(), text.end(), IsAscii)) return Lowercase(text);
  IcuStatus status;
  const icu::Normalizer2 *composer = icu::Normalizer2::getNFCInstance(status);
  const icu::Normalizer2 *folder = icu::Normalizer2::getNFKCCasefoldInstance(status);
  status.assertSuccess();
  icu::UnicodeString folded = composer->normalize(icu::UnicodeString::fromUTF8(text), status);
  folded.findAndReplace(u'İ', u'i');
  if (is_turkic) folded.findAndReplace(u'I', u'ı');
  std::string bytes;
  folder->normalize(folded, status).toUTF8String(bytes);
  status.assertSuccess();
  return bytes;
}

bool PartsWords(char32_t code_point) {
  constexpr std::u32string_view kMarks =
      U"\t\n\r.,;:!?\"\u00a1\u00bf\u0589\u05f4\u060c\u061f\u0964\u2581\u3001\u3002";
  constexpr auto kCategories =
      U_GC_PD_MASK | U_GC_PS_MASK | U_GC_PE_MASK | U_GC_PI_MASK | U_GC_PF_MASK | U_GC_Z_MASK;
  return kMarks.find(code_point) != std::u32string_view::npos ||
         (U_GET_GC_MASK(code_point) & kCategories) != 0;
}

// Of one folded character.
std::string KeyOfCharacter(const std::string &character) {
  constexpr std::u32string_view kApostrophes = U"\u02bb\u02bc\u055a\u05f3\u2018\u2019";
  const char32_t code_point = FirstCodePoint(character);
  if (kApostrophes.find(code_point) != std::u32string_view::npos) return "'";
  if (code_point >= U'\u055b' && code_point <= U'\u055f') return "";  // Armenian's intonation.
  if (PartsWords(code_point)) return {kKeyBoundary};
  return IsWrittenWithoutSpaces(code_point) ? kKeyBoundary + character + kKeyBoundary : character;
}

void AppendKey(std::string_view more, std::string *key) {
  for (const char byte : more)
    if (byte != kKeyBoundary || key->empty() || key->back() != kKeyBoundary) *key += byte;
}

}  // namespace

std::string MatchKey(std::string_view text, bool is_turkic) {
  std::string key;
  for (const std::string &character : SplitIntoCharacters({Folded(text, is_turkic)}))
    AppendKey(KeyOfCharacter(character), &key);
  return key;
}

// The bytes E3 to E9 begin kana and the common Chinese characters.
std::string MatchKeyOfByte(char byte) {
  if (IsAscii(byte)) return MatchKey({&byte, 1}, /*is_turkic=*/false);
  const auto value = static_cast<unsigned char>(byte);
  return value >= 0xe3 && value <= 0xe9 ? std::string{kKeyBoundary, byte} : std::string{byte};
}

KeySpeller::KeySpeller(std::vector<std::string> unit_keys, bool is_turkic)
    : unit_keys_(std::move(unit_keys)),
      units_(unit_keys_.begin(), unit_keys_.end()),
      is_turkic_(is_turkic) {
  for (const std::string &key : unit_keys_) longest_ = std::max(longest_, Size(key));
  has_bytes_ = units_.count("\x80") > 0;
}

// Pieces for bytes cannot mark the boundaries around a character, so one that needs them has none.
std::string KeySpeller::KeyOfPhrase(std::string_view phrase) const {
  std::string key;
  bool needs_boundary = false;
  for (const std::string &character : SplitIntoCharacters({Folded(phrase, is_turkic_)})) {
    const std::string own_key = KeyOfCharacter(character);
    needs_boundary = !has_bytes_ || !IsWrittenWithoutSpaces(character) || units_.count(own_key) > 0;
    if (needs_boundary) {
      if (key.empty()) key += kKeyBoundary;
      AppendKey(own_key, &key);
    } else {
      for (const char byte : character) AppendKey(MatchKeyOfByte(byte), &key);
    }
  }
  if (needs_boundary) AppendKey({&kKeyBoundary, 1}, &key);
  return key;
}

KeySpeller::Spelling KeySpeller::Spell(std::string_view phrase) const {
  Spelling result{KeyOfPhrase(phrase), 0, ""};
  const std::string_view key = result.key;
  if (key.find_first_not_of(kKeyBoundary) == std::string_view::npos) return result;

  // fewest[i] units spell the first i bytes. What comes before and after the phrase may supply its
  // outer boundaries, and neighbouring units may share one.
  const Index size = Size(key), never = size + 1;
  std::vector<Index> fewest(size + 1, never);
  fewest[0] = 0;
  if (key[0] == kKeyBoundary) fewest[1] = 1;
  Index furthest = 0;
  for (Index first = 0; first < size; ++first) {
    const Index before =
        std::min(fewest[first], key[first] == kKeyBoundary ? fewest[first + 1] : never);
    if (before == never) continue;
    furthest = first;
    for (Index end = first + 1; end <= std::min(size, first + longest_); ++end)
      if (before + 1 < fewest[end] && units_.count(key.substr(first, end - first)) > 0)
        fewest[end] = before + 1;
  }
  const Index count = std::min(fewest[size], key.back() == kKeyBoundary ? fewest[size - 1] : never);
  if (count < never) {
    result.num_units = count;
    return result;
  }
  const std::size_t start = key.rfind(kKeyBoundary, furthest) + 1;  // 0 if there is none.
  result.missing = key.substr(start, key.find(kKeyBoundary, start) - start);
  return result;
}

}  // namespace jebena
