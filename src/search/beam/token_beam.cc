#include "search/beam/token_beam.h"

#include <utility>

#include "search/confidence.h"
#include "text/blank_token.h"

namespace jebena {

namespace {

// Prunes by score, or the beams of future frames would always be full of unlikely durations.
constexpr double kScoreMargin = 10;

}  // namespace

TokenBeam::TokenBeam(Index size, Joiner *joiner, const TokenScorer *scorer)
    : joiner_(joiner),
      advance_(joiner != nullptr ? joiner->GetFrameAdvance() : FrameAdvance()),
      context_size_(joiner != nullptr ? joiner->ContextSize() : 1),
      scorer_(scorer),
      entries_(1),
      pools_(advance_.Longest() + 1, {BestItems<Index>(size), BestItems<Index>(size)}),
      likely_tokens_(size + (scorer != nullptr ? TokenScorer::kExtraTokens : 0)) {
  if (scorer != nullptr) entries_.front().state = scorer->Start();
  if (joiner != nullptr) entries_.front().predictor = joiner->Start();
}

double TokenBeam::Threshold(const Pool &pool) const {
  return std::max(pool.best.Threshold(),
                  advance_.IsAlwaysOneFrame() ? kImpossible : best_score_ - kScoreMargin);
}

const BestItems<Index> &TokenBeam::LikelyTokens(const float *log_probs, Index vocab_size,
                                                double log_prob) {
  const double least =
      advance_.IsAlwaysOneFrame() ? Threshold(pools_[1]) : best_score_ - kScoreMargin;
  FindLikeliestTokens(log_probs, vocab_size, scorer_ != nullptr ? kImpossible : least - log_prob,
                      &likely_tokens_);
  return likely_tokens_;
}

void TokenBeam::Offer(Candidate candidate, Index wait) {
  const double score = candidate.log_prob + candidate.state.Score();
  const float lookahead = candidate.state.lookahead;
  Pool &pool = pools_[wait];
  if (score + lookahead < Threshold(pool)) return;
  best_score_ = std::max(best_score_, score);
  pool.best.Offer(score, Size(candidates_));
  if (lookahead > 0) pool.best_with_lookahead.Offer(score + lookahead, Size(candidates_));
  candidate.wait = wait;
  candidates_.push_back(std::move(candidate));
}

void TokenBeam::Keep(const Candidate &candidate) {
  const Index token = candidate.token;
  const PathTree::TokenHash token_hash =
      token == kBlankToken ? paths_.HashOf(candidate.path) : paths_.HashOf(candidate.path, token);
  for (Entry &kept : entries_) {
    if (kept.wait != candidate.wait || paths_.HashOf(kept.path) != token_hash) continue;
    kept.log_prob = LogSum(kept.log_prob, candidate.log_prob);
    return;
  }
  Entry &entry = entries_.emplace_back(static_cast<const Entry &>(candidate));
  if (token == kBlankToken) return;
  const float *log_probs = candidate.log_probs;
  entry.path = paths_.Extend(entry.path, token, frame_,
                             TokenConfidence(log_probs[token], log_probs[kBlankToken]),
                             advance_.Duration(entry.wait));
  if (joiner_ != nullptr) entry.predictor = joiner_->After(entry.predictor, token);
}

void TokenBeam::EndRound() {
  entries_.clear();
  for (Pool &pool : pools_) {
    const double threshold = Threshold(pool);
    const auto &best = pool.best.Items();
    const auto end = std::find_if(best.begin(), best.end(),
                                  [&](const auto &item) { return item.first < threshold; });
    for (auto item = best.begin(); item != end; ++item) Keep(candidates_[item->second]);
    for (const auto &partial_match : pool.best_with_lookahead.Items()) {
      const auto is_same = [&](const auto &item) { return item.second == partial_match.second; };
      if (partial_match.first > threshold && std::none_of(best.begin(), end, is_same))
        Keep(candidates_[partial_match.second]);
    }
    pool.best.Clear();
    pool.best_with_lookahead.Clear();
  }
  candidates_.clear();
  best_score_ = kImpossible;

  const Index step = entries_.front().wait;
  for (Entry &entry : entries_) entry.wait -= step;
  frame_ += step;
  round_ = step > 0 ? 0 : round_ + 1;
  if (paths_.NeedsGarbageCollection()) CollectGarbage();
}

void TokenBeam::CollectGarbage() {
  std::vector<PathTree::Path *> paths;
  paths.reserve(entries_.size());
  for (Entry &entry : entries_) paths.push_back(&entry.path);
  paths_.CollectGarbage(paths, num_committed_ - context_size_);
}

// Lengths count the tokens of the initial context. Scores are normalised to the first entry's
// length, not to one token, so that bonuses keep their scale.
template <class Bonus>
BestItems<const TokenBeam::Entry *> TokenBeam::Ranking(Index count, const Bonus &bonus) const {
  const bool is_per_token =
      joiner_ != nullptr && (scorer_ == nullptr || !scorer_->HasLanguageModel());
  const auto length = [&](const Entry &entry) {
    return static_cast<double>(paths_.Length(entry.path) + context_size_);
  };
  BestItems<const Entry *> best(count);
  for (const Entry &entry : entries_) {
    const double scale = is_per_token ? length(entries_.front()) / length(entry) : 1;
    best.Offer(scale * entry.log_prob + bonus(entry.state), &entry);
  }
  return best;
}

PathTree::Path TokenBeam::BestPath(bool with_lookahead) const {
  const auto bonus = [&](const TokenScorer::State &state) {
    return state.Score() + (with_lookahead ? state.lookahead : 0);
  };
  return Ranking(1, bonus).Items().front().second->path;
}

Transcript TokenBeam::Best(bool with_lookahead) const {
  return {paths_.Trace(BestPath(with_lookahead), num_committed_), {}};
}

void TokenBeam::Commit(Index num_tokens) {
  num_committed_ += num_tokens;
  const auto beginning = [&](PathTree::Path path) {
    return paths_.HashOf(paths_.Prefix(path, num_committed_ + 1));
  };
  const PathTree::TokenHash agreed = beginning(BestPath(false));
  const auto disagrees = [&](const Entry &entry) { return beginning(entry.path) != agreed; };
  entries_.erase(std::remove_if(entries_.begin(), entries_.end(), disagrees), entries_.end());
  CollectGarbage();
}

std::vector<Transcript> TokenBeam::Finish() {
  // After the last frame, entries that differ only in their wait are the same hypothesis.
  std::vector<Entry> ended = std::exchange(entries_, {});
  std::stable_sort(ended.begin(), ended.end(), [&](const Entry &a, const Entry &b) {
    return !advance_.IsAlwaysOneFrame() && a.log_prob > b.log_prob;
  });
  for (Entry &entry : ended) {
    entry.wait = 0;
    Keep({entry, kBlankToken, nullptr});
  }
  const auto ranking = Ranking(Size(entries_), [&](const TokenScorer::State &state) {
    return scorer_ != nullptr ? scorer_->FinalScore(state) : 0;
  });
  std::vector<Transcript> transcripts;
  for (const auto &[score, entry] : ranking.Items())
    transcripts.push_back({paths_.Trace(entry->path, num_committed_), {}, -entry->log_prob});
  return transcripts;
}

}  // namespace jebena
