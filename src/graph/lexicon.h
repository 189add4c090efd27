#pragma once

#include <string>
#include <vector>

#include "base/input.h"
#include "lm/vocabulary.h"
#include "text/tokenizer.h"

namespace jebena {

// Whether these are the pieces of a tokeniser, as bpe-encode writes them, rather than words.
bool ArePieces(const std::vector<std::string> &words);

// How words are spelled in a model's tokens.
class Lexicon {
 public:
  struct Pronunciation {
    std::vector<Id> tokens;  // At least one, and no blank.
    float cost = 0;
  };
  // The entry that is no word, but may come at the start and after any word, half of the time.
  static constexpr std::string_view kSilenceWord = "<sil>";

  // A dictionary as ReadDictionary takes it. The unit X is the piece X, or else the whole-word
  // piece for X. The unit spn is the unknown token, if the model has no other for it.
  static Lexicon Read(Input *input, const Tokenizer &tokenizer);
  static Lexicon Read(const std::string &kaldi_name, const Tokenizer &tokenizer);
  // <unk>, and those of the words that the tokeniser can spell, in each of their WrittenForms. If
  // ArePieces(words), each is itself.
  static Lexicon FromTokenizer(const std::vector<std::string> &words, const Tokenizer &tokenizer);
  // The same, but by SpellInCharacters.
  static Lexicon FromCharacters(const std::vector<std::string> &words, const Tokenizer &tokenizer);

  void Add(std::string_view word, Pronunciation pronunciation);
  // Null if the word is absent.
  const std::vector<Pronunciation> *Find(std::string_view word) const;
  // The word's, or else <unk>'s. Throws if both are absent.
  const std::vector<Pronunciation> &FindOrUnknown(std::string_view word) const;
  // The tokens of kSilenceWord; none if it is absent.
  const std::vector<Id> &Silence() const { return silence_; }

  // Warns if some of these distinct words, which are from `origin`, are absent. Throws if the two
  // seem not to belong together: they share less than half of the words of each.
  void CheckCovers(const std::vector<std::string> &words, const std::string &origin) const;

 private:
  enum class Spelling { kDictionary, kTokenizer, kPieces };

  void WarnOfUnusedPieces(const std::string &origin) const;

  std::string name_;
  Spelling spelling_ = Spelling::kDictionary;
  Vocabulary words_;
  std::vector<std::vector<Pronunciation>> pronunciations_;  // By word.
  std::vector<Id> silence_;
  // For CheckCovers: what the dictionary or tokeniser was made for; whether that is a list of all
  // its words; and the words that are spelled only through pieces for bytes, or in the wrong letter
  // case.
  std::vector<std::string> own_words_;
  bool is_closed_ = true;
  Vocabulary foreign_words_;
};

}  // namespace jebena
