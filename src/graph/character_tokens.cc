#include "graph/character_tokens.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.h"
#include "graph/graph.h"
#include "graph/lexicon.h"
#include "text/characters.h"
#include "text/scripts.h"

namespace jebena {

bool AreMatchedByCharacter(const std::vector<std::string> &words, const Tokenizer &tokenizer) {
  bool has_characters = false;  // Each piece of a tokeniser of whole words begins with the mark.
  for (Index token = 0; token < tokenizer.VocabSize() && !has_characters; ++token)
    has_characters = IsWrittenWithoutSpaces(tokenizer.Piece(token));
  constexpr Index kStray = 20;  // One word in so many.
  return has_characters && !ArePieces(words) &&
         kStray * std::count_if(words.begin(), words.end(), HasUnspacedScript) > Size(words);
}

std::vector<Id> SpellInCharacters(std::string_view text, const Tokenizer &tokenizer) {
  std::vector<Id> tokens;
  const auto add = [&](const std::string &piece) {
    const Index token = tokenizer.PieceId(piece);
    if (token >= 0) tokens.push_back(static_cast<Id>(token));
    return token >= 0;
  };
  for (const std::string &character : SplitIntoCharacters({std::string(text)})) {
    if (add(character)) continue;
    for (const char byte : character)
      if (!add(fmt::format("<0x{:02X}>", byte & 0xff))) return {};
  }
  return tokens;
}

CharacterTokens::CharacterTokens(const Tokenizer &tokenizer)
    : pieces_(LabelOfToken(tokenizer.VocabSize())),
      word_mark_(static_cast<Id>(tokenizer.PieceId(std::string(Tokenizer::kWordMark)))) {
  for (Id token = Tokenizer::kBlank + 1; token < tokenizer.VocabSize(); ++token) {
    std::string_view piece = tokenizer.Piece(token);
    const bool has_word_mark = StartsWith(piece, Tokenizer::kWordMark);
    if (has_word_mark) piece.remove_prefix(Tokenizer::kWordMark.size());
    std::vector<Id> labels = tokenizer.IsText(token) && !tokenizer.ByteOf(token)
                                 ? SpellInCharacters(piece, tokenizer)
                                 : std::vector{token};
    if (labels.empty()) continue;
    for (Id &label : labels) label = LabelOfToken(label);
    pieces_[labels.front()].push_back({token, has_word_mark, {labels.begin() + 1, labels.end()}});
  }
}

}  // namespace jebena
