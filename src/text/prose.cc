#include "text/prose.h"

#include <algorithm>

#include "base/strings.h"
#include "text/characters.h"
#include "text/text_normalizer.h"

namespace jebena {
namespace {

std::string InLetterCase(const char *letter_case, std::string_view text,
                         const char *language = "") {
  return TextNormalizer{"nfc", letter_case, "remove", "keep", language}(text);
}

bool BeginsInLowerCase(std::string_view word) {
  const std::string bare = InLetterCase("keep", word);
  return FirstCodePoint(bare) != FirstCodePoint(InLetterCase("upper", bare));
}

}  // namespace

std::string AsSpoken(std::string_view text) { return TextNormalizer::ForScoring()(text); }

bool IsUnspoken(Index token, const Tokenizer &tokenizer) {
  return tokenizer.Piece(token) != Tokenizer::kWordMark &&
         AsSpoken(tokenizer.Decode({token})).empty();
}

std::vector<Index> UnspokenTokens(const Tokenizer &tokenizer) {
  std::vector<Index> tokens;
  for (Index token = Tokenizer::kBlank + 1; tokenizer.IsForeign() && token < tokenizer.VocabSize();
       ++token)
    if (IsUnspoken(token, tokenizer)) tokens.push_back(token);
  return tokens;
}

std::vector<std::string> WrittenForms(const std::string &word, const Tokenizer &tokenizer) {
  std::vector<std::string> forms{word};
  if (!tokenizer.IsForeign()) return forms;
  const char *language = tokenizer.IsTurkic() ? "tr" : "";
  const std::string lower = InLetterCase("lower", word, language);
  const Index first = Utf8Length(lower);
  for (const std::string &form :
       {InLetterCase("keep", word), lower,
        InLetterCase("upper", lower.substr(0, first), language) + lower.substr(first)})
    if (std::count(forms.begin(), forms.end(), form) == 0) forms.push_back(form);
  return forms;
}

bool EndsSentence(std::string_view word, std::string_view next_word) {
  for (const std::string_view closing :
       {")", "\"", "'", "\u201d", "\u201c", "\u2019", "\u00bb", "\u300d"})
    if (EndsWith(word, closing)) word.remove_suffix(closing.size());
  for (const std::string_view mark : {"?", "!", "\u3002", "\uff1f", "\uff01", "\u061f", "\u0964"})
    if (EndsWith(word, mark)) return true;
  if (!EndsWith(word, ".") || BeginsInLowerCase(next_word)) return false;
  // A full stop also follows titles, initials, and in several languages ordinal numbers.
  static const std::vector<std::string> titles =
      SplitWords("mr mrs ms dr prof st sr sra mme vs nr");
  const std::string bare = AsSpoken(word);
  const bool is_ordinal = Size(bare) <= 2 && ParseNumber<int>(bare);
  return !is_ordinal && Size(SplitIntoCharacters({bare.substr(bare.rfind(' ') + 1)})) > 1 &&
         std::count(titles.begin(), titles.end(), bare) == 0;
}

}  // namespace jebena
