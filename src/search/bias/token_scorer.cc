#include "search/bias/token_scorer.h"

#include "search/transcript.h"
#include "text/characters.h"

namespace jebena {

TokenScorer::TokenScorer(const Tokenizer &tokenizer, std::optional<LmFusion> lm, float word_bonus,
                         std::optional<Hotwords> hotwords)
    : lm_(lm ? std::make_shared<const LmFusion>(std::move(*lm)) : nullptr),
      hotwords_(std::move(hotwords)) {
  bool marks_words = false;  // If not, each token counts as one.
  for (Index token = 0; token < tokenizer.VocabSize(); ++token)
    marks_words = marks_words || (tokenizer.IsText(token) && BeginsWord(token, tokenizer));
  // So does each in a script without spaces, where a whole sentence may have one mark.
  for (Index token = 0; token < tokenizer.VocabSize(); ++token) {
    const bool is_word = !marks_words || BeginsWord(token, tokenizer) ||
                         IsWrittenWithoutSpaces(tokenizer.Piece(token));
    word_bonuses_.push_back(is_word ? word_bonus : 0);
  }
}

TokenScorer::State TokenScorer::Extend(State state, Index token) const {
  if (lm_) state.lm = lm_->Extend(std::move(state.lm), token);
  state.bonus += word_bonuses_[token];
  if (hotwords_) {
    state.bonus += hotwords_->Advance(&state.match, token);
    state.lookahead = hotwords_->Lookahead(state.match);
  }
  return state;
}

double TokenScorer::FinalScore(const State &state) const {
  return (lm_ ? lm_->FinalScore(state.lm) : 0) + state.bonus;
}

}  // namespace jebena
