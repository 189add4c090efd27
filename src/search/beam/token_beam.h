#pragma once

#include <vector>

#include "search/beam/path_tree.h"
#include "search/bias/token_scorer.h"
#include "search/frame_search.h"
#include "search/joiner.h"

namespace jebena {

// The base of CTC prefix search and transducer beam search. It holds the hypotheses, prunes them,
// and picks the best.
//
// The beam holds the best sequences by score. Up to as many more are kept if the look-ahead reward
// of a partly matched hotword would put them in it. So a partial match never displaces another
// hypothesis.
//
// A TDT head may skip frames, and some transducers emit several symbols in a frame. Only sequences
// that are due at the same frame can be compared, so each future frame has its own beam. The search
// of a frame takes one round for each symbol that it emits.
class TokenBeam : public FrameSearch {
 public:
  Transcript Best(bool with_lookahead) const override;
  void Commit(Index num_tokens) override;
  std::vector<Transcript> Finish() override;

 protected:
  struct Entry {
    PathTree::Path path = PathTree::kEmpty;
    double log_prob = 0;  // The head's, summed over alignments.
    TokenScorer::State state{};
    double ends_in_blank = 0, ends_in_token = kImpossible;  // For CTC, log_prob in two parts.
    Joiner::State predictor{};                              // Only for a transducer.
    Index wait = 0;                                         // The frames until it is due.
  };
  // An entry for the next round. `token` is not yet in its path.
  struct Candidate : Entry {
    Index token;  // Or blank.
    const float *log_probs;
  };

  // `joiner` is null for a CTC head. With a transducer and no language model, the best
  // log-probability per token wins. `scorer` may be null.
  TokenBeam(Index size, Joiner *joiner, const TokenScorer *scorer);

  // The tokens worth trying after an entry with this log-probability, given the offers so far.
  const BestItems<Index> &LikelyTokens(const float *log_probs, Index vocab_size, double log_prob);
  TokenScorer::State StateAfter(const Entry &entry, Index token) const {
    return scorer_ != nullptr ? scorer_->Extend(entry.state, token) : entry.state;
  }
  // Proposes a candidate, which reads its next frame after `wait` frames.
  void Offer(Candidate candidate, Index wait = 1);
  // The survivors become the entries. Those with the same tokens and wait merge, and the best
  // of them supplies the frames. The search moves on to the first frame at which one is due.
  void EndRound();

  Index Frame() const { return frame_; }
  Index Round() const { return round_; }
  const std::vector<Entry> &Entries() const { return entries_; }
  PathTree &Paths() { return paths_; }

 private:
  struct Pool {
    BestItems<Index> best, best_with_lookahead;  // Indices into candidates_.
  };

  // The least score, look-ahead included, that keeps a candidate in this pool.
  double Threshold(const Pool &pool) const;
  // `bonus(state)` is added to an entry's log-probability.
  template <class Bonus>
  BestItems<const Entry *> Ranking(Index count, const Bonus &bonus) const;
  PathTree::Path BestPath(bool with_lookahead) const;
  void Keep(const Candidate &candidate);
  void CollectGarbage();

  Joiner *joiner_;
  FrameAdvance advance_;
  Index context_size_;
  const TokenScorer *scorer_;
  PathTree paths_;
  std::vector<Entry> entries_;
  Index frame_ = 0, round_ = 0, num_committed_ = 0;

  // The state of the current round.
  std::vector<Candidate> candidates_;
  std::vector<Pool> pools_;  // By wait.
  double best_score_ = kImpossible;
  BestItems<Index> likely_tokens_;
};

}  // namespace jebena
