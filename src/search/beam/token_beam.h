#pragma once

#include <vector>

#include "search/beam/path_tree.h"
#include "search/bias/token_scorer.h"
#include "search/frame_search.h"
#include "search/joiner.h"

namespace jebena {

// What the beam searches of both heads share: the token sequences, which of them go on, and which
// one wins.
//
// The beam is the best sequences by score. Beside it go up to as many again that would be in it if
// the promise of their unfinished hotwords counted. So a promise never displaces anything.
//
// Where a head moves by other than one frame, only sequences that are due at the same frame can be
// compared, so there is such a beam for each frame ahead. A frame then takes as many rounds as it
// gives tokens.
class TokenBeam : public FrameSearch {
 public:
  Transcript Best(bool counts_promise) const override;
  void Commit(Index num_tokens) override;
  std::vector<Transcript> Finish() override;

 protected:
  struct Entry {
    PathTree::Path path = PathTree::kEmpty;
    double log_prob = 0;  // The head's, summed over alignments.
    TokenScorer::State state{};
    double ends_in_blank = 0, ends_in_token = kImpossible;  // CTC's two parts of log_prob.
    Joiner::State predictor{};                              // A transducer's.
    Index wait = 0;                                         // The frames until it is due.
  };
  // An entry for the next round, whose path lacks `token` as yet.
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
  // It will be due after so many frames.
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
    BestItems<Index> best, most_promising;  // Places in candidates_.
  };

  // The least score, with its promise, that keeps a candidate in this pool.
  double Threshold(const Pool &pool) const;
  // `bonus(state)` is added to an entry's log-probability.
  template <class Bonus>
  BestItems<const Entry *> Ranking(Index count, const Bonus &bonus) const;
  PathTree::Path BestPath(bool counts_promise) const;
  void Keep(const Candidate &candidate);
  void Collect();

  Joiner *joiner_;
  Moves moves_;
  Index context_size_;
  const TokenScorer *scorer_;
  PathTree paths_;
  std::vector<Entry> entries_;
  Index frame_ = 0, round_ = 0, num_committed_ = 0;

  // Of the round in hand.
  std::vector<Candidate> candidates_;
  std::vector<Pool> pools_;  // By wait.
  double best_score_ = kImpossible;
  BestItems<Index> likely_tokens_;
};

}  // namespace jebena
