#include "search/graph/acoustic_scores.h"

#include <algorithm>
#include <utility>

#include "search/hypothesis.h"
#include "text/blank_token.h"

namespace jebena {

CtcScores::CtcScores(Matrix logits) { CtcScores::SetFrames(std::move(logits)); }

void CtcScores::SetFrames(Matrix logits) {
  log_probs_ = std::move(logits);
  NormaliseRows(log_probs_.Data(), log_probs_.NumRows(), log_probs_.NumCols());
}

TransducerScores::TransducerScores(Joiner *joiner, Matrix frames, const Joiner::State &start)
    : joiner_(joiner), frames_(std::move(frames)) {
  Add(start ? start : joiner->Start());
}

void TransducerScores::SubtractInternalLm(float weight) { internal_lm_weight_ = weight; }

void TransducerScores::SetFrames(Matrix frames) {
  frames_ = std::move(frames);
  frame_ = -1;
}

Id TransducerScores::Find(std::uint64_t key) const {
  return index_.Find(key, [&](Id id) { return contexts_[id].state->key == key; });
}

Id TransducerScores::Add(const Joiner::State &state) {
  contexts_.push_back({state});
  index_.Append([&](Id id) { return contexts_[id].state->key; });
  return NextId(Size(contexts_) - 1, "states of the predictor");
}

Id TransducerScores::ContextAfter(Id context, Id token) {
  if (token == kBlankToken) return context;
  const Joiner::State &state = contexts_[context].state;
  const Id found = Find(joiner_->KeyAfter(*state, token));
  return found != kNoId ? found : Add(joiner_->After(state, token));
}

std::uint64_t TransducerScores::KeyAfter(Id context, Id token) {
  return Joiner::RecentKeyAfter(*contexts_[context].state, token);
}

Id TransducerScores::Repeatable(Id) const { return kBlankToken; }

void TransducerScores::ForgetRows() {
  for (const Id context : scored_) contexts_[context].row = -1;
  scored_.clear();
  joiner_->Clear();
}

void TransducerScores::SetRewards(const float *log_probs, Entry *entry) const {
  constexpr float kLargestCost = 10;  // Beyond it the model only says that it never saw the token.
  std::vector<float> &rewards = entry->rewards;
  rewards.assign(log_probs, log_probs + joiner_->VocabSize());
  NormaliseRows(&rewards[kBlankToken + 1], 1, Size(rewards) - 1);
  for (float &reward : rewards) reward = internal_lm_weight_ * std::min(-reward, kLargestCost);
  rewards[kBlankToken] = 0;
}

void TransducerScores::Score(Index frame, const std::vector<Id> &contexts,
                             std::vector<const float *> *log_probs) {
  if (std::exchange(frame_, frame) != frame) ForgetRows();
  silence_.resize(frames_.NumCols());
  std::vector<std::pair<Entry *, Index>> unrewarded;
  for (const Id context : contexts) {
    Entry &entry = contexts_[context];
    if (entry.row >= 0) continue;
    entry.row = joiner_->Request(entry.state, frames_.Row(frame));
    scored_.push_back(context);
    if (internal_lm_weight_ > 0 && entry.rewards.empty())
      unrewarded.emplace_back(&entry, joiner_->Request(entry.state, silence_.data()));
  }
  joiner_->Run();
  for (const auto &[entry, row] : unrewarded) SetRewards(joiner_->LogProbs(row), entry);
  log_probs->clear();
  for (const Id context : contexts) log_probs->push_back(joiner_->LogProbs(contexts_[context].row));
}

void TransducerScores::CollectGarbage(const std::vector<Id *> &contexts) {
  ForgetRows();
  const std::vector<Entry> old = std::exchange(contexts_, {});
  index_.Clear();
  Add(joiner_->Start());
  for (Id *context : contexts) {
    const Joiner::State &state = old[*context].state;
    const Id found = Find(state->key);
    *context = found != kNoId ? found : Add(state);
  }
  num_collected_ = Size(contexts_);
}

}  // namespace jebena
