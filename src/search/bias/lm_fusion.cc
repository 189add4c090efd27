#include "search/bias/lm_fusion.h"

#include <cmath>

#include "graph/character_tokens.h"
#include "graph/lexicon.h"
#include "search/transcript.h"
#include "text/prose.h"

namespace jebena {
namespace {

// With a space for its word mark.
std::string TextOfToken(Index token, const Tokenizer &tokenizer) {
  if (const std::optional<char> byte = tokenizer.ByteOf(token)) return {*byte};
  return (BeginsWord(token, tokenizer) ? " " : "") + tokenizer.Decode({token});
}

}  // namespace

LmFusion::LmFusion(NgramModel model, const Tokenizer &tokenizer, float weight)
    : model_(std::make_shared<NgramModel>(std::move(model))),
      scale_(NgramModel::kLn10 * weight),
      has_pieces_(ArePieces(model_->Words().Words())),
      unknown_word_(model_->UnknownWord()),
      token_log_prob_(has_pieces_ ? 0 : -std::log10(static_cast<float>(tokenizer.VocabSize()))) {
  const std::vector<std::string> &words = model_->Words().Words();
  if (AreMatchedByCharacter(words, tokenizer)) {
    segmenter_.emplace(model_, tokenizer);
    for (Index token = 0; token < tokenizer.VocabSize(); ++token)
      texts_.push_back(TextOfToken(token, tokenizer));
    return;
  }
  const Lexicon lexicon = Lexicon::FromTokenizer(words, tokenizer);
  lexicon.CheckCovers(words, model_->Origin());
  for (Id word = 0; word < Size(words); ++word) {
    if (const auto *spellings = lexicon.Find(words[word]))
      for (const Lexicon::Pronunciation &spelling : *spellings) AddWord(word, spelling.tokens);
  }
  is_unspoken_.resize(tokenizer.VocabSize());
  for (const Index token : UnspokenTokens(tokenizer)) is_unspoken_[token] = !has_pieces_;
  for (Index token = 0; token < tokenizer.VocabSize(); ++token)
    begins_word_.push_back(BeginsWord(token, tokenizer));
}

void LmFusion::AddWord(Id word, const std::vector<Id> &tokens) {
  const auto unigram = [&](Id id) { return model_->Score(NgramModel::kEmptyHistory, id).log_prob; };
  Id prefix = kNoTokens;
  for (const Id token : tokens) {
    prefixes_[prefix].best_longer = std::max(prefixes_[prefix].best_longer, unigram(word));
    const auto [entry, is_new] =
        longer_prefixes_.try_emplace(PairKey(prefix, token), Size(prefixes_));
    if (is_new) prefixes_.emplace_back();
    prefix = entry->second;
  }
  Id &ending = prefixes_[prefix].word;  // Normalisation may spell two words alike.
  if (ending == kNoId || unigram(word) > unigram(ending)) ending = word;
}

NgramModel::Step LmFusion::ScoreWord(const State &state) const {
  const Id word = state.prefix == kNoId ? kNoId : prefixes_[state.prefix].word;
  if (word != kNoId) return model_->Score(state.history, word);
  NgramModel::Step step = model_->Score(state.history, unknown_word_);
  step.log_prob += token_log_prob_ * static_cast<float>(state.prefix_length);
  return step;
}

void LmFusion::EndWord(State *state) const {
  if (state->prefix_length == 0) return;
  const NgramModel::Step step = ScoreWord(*state);
  *state = {step.history, kNoTokens, 0, state->settled + scale_ * step.log_prob};
}

LmFusion::State LmFusion::Start() const {
  State state{model_->StartHistory()};
  if (segmenter_) state.segmentations = std::make_shared<WordSegmenter::State>(segmenter_->Start());
  return state;
}

LmFusion::State LmFusion::Extend(State state, Index token) const {
  if (segmenter_) {
    const auto segmentations = std::make_shared<WordSegmenter::State>(*state.segmentations);
    segmenter_->Extend(texts_[token], segmentations.get());
    state.score = scale_ * segmenter_->Estimate(*segmentations);
    state.segmentations = segmentations;
    return state;
  }
  if (begins_word_[token] || has_pieces_) EndWord(&state);
  const auto longer = longer_prefixes_.find(PairKey(state.prefix, static_cast<Id>(token)));
  if (longer == longer_prefixes_.end() && is_unspoken_[token]) {
    if (state.prefix_length == 0) state.score = state.settled;
    return state;
  }
  state.prefix = longer == longer_prefixes_.end() ? kNoId : longer->second;
  ++state.prefix_length;
  float estimate = ScoreWord(state).log_prob;
  if (state.prefix != kNoId) estimate = std::max(estimate, prefixes_[state.prefix].best_longer);
  state.score = state.settled + scale_ * estimate;
  return state;
}

double LmFusion::FinalScore(State state) const {
  if (segmenter_) return scale_ * segmenter_->FinalLogProb(*state.segmentations);
  EndWord(&state);
  return state.settled +
         scale_ * model_->Score(state.history, model_->Words().Find(kSentenceEnd)).log_prob;
}

}  // namespace jebena
