#pragma once

#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "lm/ngram_model.h"
#include "text/tokenizer.h"

namespace jebena {

// Scores text in a script without spaces with a language model over words, by its likeliest
// segmentation into words: Viterbi's algorithm, run as the text arrives.
//
// A word may end on either side of a character of such a script, whether or not there is a space.
// Between other characters it ends just at a space. What the model lacks is <unk>, spelled with
// characters of equal probability: one character of such a script, or one word of another.
// Logarithms are to base 10.
class WordSegmenter {
 public:
  // Throws if the model shares few words with the tokeniser.
  WordSegmenter(std::shared_ptr<const NgramModel> model, const Tokenizer &tokenizer);

  // One segmentation of the text so far.
  struct Segmentation {
    Id history;       // The whole words.
    Id prefix;        // The word in progress, or kNoId if no known word begins so.
    double log_prob;  // Of the whole words.
    bool is_fresh;    // Whether that word began at the last place where one could.
  };
  // A function of the text so far.
  struct State {
    std::vector<Segmentation> segmentations;
    Index num_fresh_characters = 0;  // Since the last place where a word could begin.
    bool is_after_space = false, is_after_unspaced = false;
    std::string unfinished_character{};
  };

  State Start() const { return {{{model_->StartHistory(), kRoot, 0, true}}}; }
  // The text may end within a character.
  void Extend(std::string_view text, State *state) const;
  // An unfinished word is scored as its likeliest completion.
  double Estimate(const State &state) const;
  // If the sentence ends here.
  double FinalLogProb(const State &state) const;

 private:
  static constexpr Id kRoot = 0;
  struct Prefix {
    Id word = kNoId;
    float best_longer = -std::numeric_limits<float>::infinity();  // Among longer words' unigrams.
  };

  void AddWord(Id word, std::string_view spelling);
  // The best segmentation for each history, if a word ends here. There is always one.
  std::vector<Segmentation> Ended(const State &state) const;
  void Read(char32_t character, State *state) const;

  std::shared_ptr<const NgramModel> model_;
  Id unknown_word_;
  float character_log_prob_;
  bool ignores_punctuation_;
  std::vector<Prefix> prefixes_{1};
  std::unordered_map<std::uint64_t, Id> longer_prefixes_;  // By PairKey(prefix, character).
};

}  // namespace jebena
