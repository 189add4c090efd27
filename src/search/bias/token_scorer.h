#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "search/bias/hotwords.h"
#include "search/bias/lm_fusion.h"

namespace jebena {

// What beam search adds to a head's log-probabilities: a language model's score, a bonus for each
// word, and the rewards of hotwords.
class TokenScorer {
 public:
  // Beam search scores this many of a frame's likeliest tokens beyond its beam size.
  static constexpr Index kExtraTokens = 8;

  TokenScorer(const Tokenizer &tokenizer, std::optional<LmFusion> lm, float word_bonus,
              std::optional<Hotwords> hotwords = {});

  // Copies share the language model, and may have hotwords of their own.
  void SetHotwords(Hotwords hotwords) { hotwords_ = std::move(hotwords); }
  bool HasLanguageModel() const { return lm_ != nullptr; }

  // A function of the tokens so far.
  struct State {
    double Score() const { return lm.score + bonus; }

    LmFusion::State lm{};
    Hotwords::Match match = Hotwords::kStart;
    float lookahead = 0;  // See Hotwords::Lookahead. It is not part of the score.
    double bonus = 0;     // For words and hotwords.
  };
  State Start() const { return lm_ ? State{lm_->Start()} : State{}; }
  State Extend(State state, Index token) const;
  // The score if the sentence ends here.
  double FinalScore(const State &state) const;

 private:
  std::shared_ptr<const LmFusion> lm_;
  std::vector<float> word_bonuses_;  // By token.
  std::optional<Hotwords> hotwords_;
};

}  // namespace jebena
