#pragma once

#include <string>
#include <vector>

#include "search/hypothesis.h"
#include "text/tokenizer.h"

namespace jebena {

// A hypothesis, divided into words.
struct Transcript {
  struct Word {
    std::string text;
    Index first_token, end_token;  // A grammar can write a word that has none.
  };

  // With the words that the tokens spell.
  static Transcript FromTokens(Hypothesis hypothesis, const Tokenizer &tokenizer);
  // Adds a word of another transcript, with its tokens.
  void Append(const Transcript &other, const Word &word);
  // Makes one word of those that FollowsWithoutSpace, or that lie within one token.
  void JoinUnspacedWords(const Tokenizer &tokenizer);
  std::vector<std::string> WordTexts() const;
  // Separated by single spaces.
  std::string Text() const;
  // The lowest confidence of the word's tokens; 1 if it has none.
  float Confidence(const Word &word) const;

  Hypothesis hypothesis;
  std::vector<Word> words;
  double acoustic_cost = 0, lm_cost = 0;  // -ln P, unweighted. Only graph search sets the second.
  double hotword_reward = 0;              // Only graph search sets this.
  bool continues_word = false;  // The first word is the rest of the last one taken from a stream.
};

// For each utterance of a batch, its transcripts, best first.
using Rankings = std::vector<std::vector<Transcript>>;

bool BeginsWord(Index token, const Tokenizer &tokenizer);
// Whether the model left out the space between two words, as a script without spaces may. `token`
// is the second word's first.
bool FollowsWithoutSpace(std::string_view first, std::string_view second, Index token,
                         const Tokenizer &tokenizer);

}  // namespace jebena
