#pragma once

#include <algorithm>
#include <vector>

#include "base/index.h"

namespace jebena {

// How many frames a search advances after a blank or a token. By default that is one. With
// max_symbols above 1, it stays on the frame after a token. A TDT head has a log-probability for
// each of its durations, after those of the vocabulary.
//
// `round` counts the tokens that the frame has emitted. The search advances after max_symbols.
struct FrameAdvance {
  Index max_symbols = 1;
  std::vector<Index> durations{};
  Index vocab_size = 0;

  bool IsAlwaysOneFrame() const { return max_symbols == 1 && durations.empty(); }
  Index Longest() const { return durations.empty() ? 1 : durations.back(); }

  // Calls visit(frames, log-probability) for each possible advance.
  template <class Visit>
  void ForEach(const float *log_probs, bool is_blank, Index round, const Visit &visit) const {
    if (durations.empty()) return visit(Least(is_blank, round), 0.0f);
    for (Index i = is_blank && durations[0] == 0 ? 1 : 0; i < Size(durations); ++i)
      visit(std::max(durations[i], Least(is_blank, round)), log_probs[vocab_size + i]);
  }

  // The advance of greedy search. A blank whose likeliest duration is 0 advances by one.
  Index Likeliest(const float *log_probs, bool is_blank, Index round) const {
    if (durations.empty()) return Least(is_blank, round);
    const float *first = log_probs + vocab_size;
    return std::max(durations[std::max_element(first, first + Size(durations)) - first],
                    Least(is_blank, round));
  }

  float BestLogProb(const float *log_probs) const {
    return durations.empty() ? 0
                             : *std::max_element(log_probs + vocab_size,
                                                 log_probs + vocab_size + Size(durations));
  }

  // The duration that Hypothesis::Add takes for a token that advanced by `frames`.
  Index Duration(Index frames) const { return durations.empty() ? -1 : frames; }

 private:
  Index Least(bool is_blank, Index round) const {
    return is_blank || round + 1 >= max_symbols ? 1 : 0;
  }
};

}  // namespace jebena
