#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "lm/id.h"
#include "text/tokenizer.h"

// In a script without spaces, a model's tokens say nothing of where a language model's words begin.
// The model may write no word marks, or have learnt another division into words, and one piece may
// hold the end of a word and the start of the next. So such words are matched by their characters.

namespace jebena {

// Whether that is so of enough of these words, with this tokeniser. A few stray ones do not count.
bool AreMatchedByCharacter(const std::vector<std::string> &words, const Tokenizer &tokenizer);

// The token of each character, or else those of its bytes. None if a character has neither.
std::vector<Id> SpellInCharacters(std::string_view text, const Tokenizer &tokenizer);

// Which tokens can take an arc of a graph whose input labels are those of characters.
class CharacterTokens {
 public:
  struct Piece {
    Id token;
    bool has_word_mark;
    std::vector<Id> later_labels;  // Of its characters after the first.
  };

  explicit CharacterTokens(const Tokenizer &tokenizer);

  const std::vector<Piece> &BeginningWith(Id label) const { return pieces_[label]; }
  // The token that is a word mark alone; kNoId if there is none.
  Id WordMark() const { return word_mark_; }

 private:
  std::vector<std::vector<Piece>> pieces_;
  Id word_mark_;
};

}  // namespace jebena
