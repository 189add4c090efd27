#pragma once

#include <string>
#include <vector>

#include "graph/dictionary.h"
#include "graph/g2p/graphones.h"
#include "lm/ngram_model.h"

namespace jebena {

// Guesses pronunciations from spelling, by an n-gram model of a dictionary's graphones (Bisani and
// Ney, 2008). Letter case makes no difference. Thread-safe.
class G2pModel {
 public:
  static constexpr Index kMaxLetters = 32;  // Longer words are neither learnt from nor guessed.

  // No letter can stand for more than two units.
  static bool LearnsFrom(const DictionaryEntry &entry);

  explicit G2pModel(const std::vector<DictionaryEntry> &dictionary);

  // Empty if the word has a character that the dictionary lacks, other than punctuation.
  std::vector<std::string> Guess(const std::string &word) const;

 private:
  struct Choice {
    Graphone graphone;
    Id word;  // In the n-gram model.
  };

  NgramModel Train(const std::vector<DictionaryEntry> &dictionary);
  std::vector<const Choice *> Search(const std::vector<Id> &letters) const;

  Vocabulary letters_, phones_;
  std::vector<std::vector<Choice>> choices_;  // By letter.
  NgramModel model_;
};

}  // namespace jebena
