#pragma once

#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "lm/ngram_model.h"
#include "search/bias/word_segmenter.h"
#include "text/tokenizer.h"

namespace jebena {

// Shallow fusion: scores token sequences, one token at a time, with a language model over words or
// over pieces. Any sequence is allowed: a word that the model lacks is <unk>, spelled with tokens
// of equal probability. An unfinished word is scored as its likeliest completion (language model
// look-ahead). UnspokenTokens cost nothing. Words that AreMatchedByCharacter are left to a
// WordSegmenter.
class LmFusion {
 public:
  // Throws if the model shares few words with the tokeniser.
  LmFusion(NgramModel model, const Tokenizer &tokenizer, float weight);

  // A function of the tokens so far.
  struct State {
    Id history = NgramModel::kEmptyHistory;  // The whole words.
    Id prefix = kNoTokens;  // The word in progress, or kNoId if no known word begins so.
    Index prefix_length = 0;
    double settled = 0;  // The weighted score of the whole words.
    double score = 0;    // With the estimate for the word in progress.
    // With a segmenter, only this and `score` are used.
    std::shared_ptr<const WordSegmenter::State> segmentations{};
  };
  State Start() const;
  State Extend(State state, Index token) const;
  // The score if the sentence ends here.
  double FinalScore(State state) const;

 private:
  static constexpr Id kNoTokens = 0;
  struct Prefix {
    Id word = kNoId;
    float best_longer = NgramModel::kLogZero;  // The best unigram among longer words.
  };

  void AddWord(Id word, const std::vector<Id> &tokens);
  // Of the word in progress, if it ends here.
  NgramModel::Step ScoreWord(const State &state) const;
  void EndWord(State *state) const;

  std::shared_ptr<const NgramModel> model_;
  double scale_;  // For logarithms to base 10.
  bool has_pieces_;
  Id unknown_word_;
  float token_log_prob_;
  std::vector<bool> begins_word_, is_unspoken_;  // By token.
  std::vector<Prefix> prefixes_{1};
  std::unordered_map<std::uint64_t, Id> longer_prefixes_;  // By PairKey(prefix, token).
  std::optional<WordSegmenter> segmenter_;
  std::vector<std::string> texts_;  // Each token's text, for the segmenter.
};

}  // namespace jebena
