#include "search/bias/word_segmenter.h"

#include <unicode/utf8.h>

#include <algorithm>
#include <cmath>

#include "base/strings.h"
#include "graph/lexicon.h"
#include "text/characters.h"
#include "text/prose.h"

namespace jebena {

WordSegmenter::WordSegmenter(std::shared_ptr<const NgramModel> model, const Tokenizer &tokenizer)
    : model_(std::move(model)),
      unknown_word_(model_->UnknownWord()),
      character_log_prob_(-std::log10(static_cast<float>(tokenizer.VocabSize()))),
      ignores_punctuation_(tokenizer.IsForeign()) {
  const std::vector<std::string> &words = model_->Words().Words();
  Lexicon::FromCharacters(words, tokenizer).CheckCovers(words, model_->Origin());
  for (Id word = 0; word < Size(words); ++word) {
    if (IsMarker(words[word]) && word != unknown_word_) continue;
    for (const std::string &form : WrittenForms(words[word], tokenizer)) AddWord(word, form);
  }
}

void WordSegmenter::AddWord(Id word, std::string_view spelling) {
  const auto unigram = [&](Id id) { return model_->Score(NgramModel::kEmptyHistory, id).log_prob; };
  Id prefix = kRoot;
  for (const std::string &character : SplitIntoCharacters({std::string(spelling)})) {
    const char32_t code_point = FirstCodePoint(character);
    if (ignores_punctuation_ && IsPunctuation(code_point)) continue;
    prefixes_[prefix].best_longer = std::max(prefixes_[prefix].best_longer, unigram(word));
    const auto [entry, is_new] =
        longer_prefixes_.try_emplace(PairKey(prefix, static_cast<Id>(code_point)), Size(prefixes_));
    if (is_new) prefixes_.emplace_back();
    prefix = entry->second;
  }
  Id &ending = prefixes_[prefix].word;
  if (ending == kNoId || unigram(word) > unigram(ending)) ending = word;
}

std::vector<WordSegmenter::Segmentation> WordSegmenter::Ended(const State &state) const {
  if (state.num_fresh_characters == 0) return state.segmentations;
  std::vector<Segmentation> ended;
  for (const Segmentation &segmentation : state.segmentations) {
    const Id word = segmentation.prefix == kNoId ? kNoId : prefixes_[segmentation.prefix].word;
    if (word == kNoId && !segmentation.is_fresh) continue;
    const NgramModel::Step step =
        model_->Score(segmentation.history, word != kNoId ? word : unknown_word_);
    const double spelling = word != kNoId ? 0 : character_log_prob_ * state.num_fresh_characters;
    const Segmentation next{step.history, kRoot, segmentation.log_prob + step.log_prob + spelling,
                            true};
    const auto same = std::find_if(ended.begin(), ended.end(), [&](const Segmentation &other) {
      return other.history == next.history;
    });
    if (same == ended.end())
      ended.push_back(next);
    else
      same->log_prob = std::max(same->log_prob, next.log_prob);
  }
  constexpr Index kMaxHistories = 8;
  std::sort(ended.begin(), ended.end(),
            [](const Segmentation &a, const Segmentation &b) { return a.log_prob > b.log_prob; });
  ended.resize(std::min(Size(ended), kMaxHistories));
  return ended;
}

void WordSegmenter::Read(char32_t character, State *state) const {
  state->is_after_space = state->is_after_space || character == U' ';
  if (character == U' ' || (ignores_punctuation_ && IsPunctuation(character))) return;
  std::vector<Segmentation> &segmentations = state->segmentations;
  const bool is_unspaced = IsWrittenWithoutSpaces(character);
  const bool is_open = is_unspaced || state->is_after_unspaced;
  if (state->num_fresh_characters > 0 && (is_open || state->is_after_space)) {
    const std::vector<Segmentation> ended = Ended(*state);
    if (!is_open) segmentations.clear();
    for (Segmentation &segmentation : segmentations) segmentation.is_fresh = false;
    segmentations.insert(segmentations.end(), ended.begin(), ended.end());
    state->num_fresh_characters = 0;
  }
  for (Segmentation &segmentation : segmentations) {
    const auto longer =
        longer_prefixes_.find(PairKey(segmentation.prefix, static_cast<Id>(character)));
    segmentation.prefix = longer == longer_prefixes_.end() ? kNoId : longer->second;
  }
  const auto is_dead = [](const Segmentation &d) { return d.prefix == kNoId && !d.is_fresh; };
  segmentations.erase(std::remove_if(segmentations.begin(), segmentations.end(), is_dead),
                      segmentations.end());
  ++state->num_fresh_characters;
  state->is_after_space = false;
  state->is_after_unspaced = is_unspaced;
}

void WordSegmenter::Extend(std::string_view text, State *state) const {
  std::string &bytes = state->unfinished_character;
  for (const char byte : text) {
    const bool begins_character = !U8_IS_TRAIL(byte);
    if (begins_character && !bytes.empty()) {
      Read(U'\ufffd', state);
      bytes.clear();
    }
    bytes += byte;
    if (Utf8Length(bytes) == 0 && bytes.size() < U8_MAX_LENGTH) continue;
    Read(FirstCodePoint(bytes), state);
    bytes.clear();
  }
}

double WordSegmenter::Estimate(const State &state) const {
  double best = Ended(state).front().log_prob;
  for (const Segmentation &segmentation : state.segmentations) {
    if (segmentation.prefix != kNoId)
      best = std::max(best, segmentation.log_prob + prefixes_[segmentation.prefix].best_longer);
  }
  return best;
}

double WordSegmenter::FinalLogProb(const State &state) const {
  const Id end = model_->Words().Find(kSentenceEnd);
  double best = -std::numeric_limits<double>::infinity();
  for (const Segmentation &segmentation : Ended(state))
    best =
        std::max(best, segmentation.log_prob + model_->Score(segmentation.history, end).log_prob);
  return best;
}

}  // namespace jebena
