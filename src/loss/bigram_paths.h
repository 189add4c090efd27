#pragma once

#include "lm/token_bigram.h"
#include "loss/path_sums.h"

// The exact sum over all paths through a token bigram, with no graph and no lattice.
//
// Composed with CTC's topology, the bigram W has the states A(w), "this frame read token w", and
// B(h), "this frame read blank, and the last token was h". Its 2 V^2 arcs need not be listed. With
// S = A + B, e the frame's probabilities, and W' being W without the column of the sentence's end:
//
//   A <- e * (S W' + k * A)      B <- e(blank) S      k(w) = 1 - W'(w, w)
//
// where * is element by element. k lets a token last with weight 1, and takes back the step from w
// to a new w with no blank between, which S W' allows. The backward pass is the transpose.
//
// Every state accepts every continuation, at weights that differ by one factor of W. So scaled
// float32 probabilities lose nothing that matters, however sharp the scores are.

namespace jebena {

class BigramPaths {
 public:
  // How W' is held: as V x V numbers, or as the pairs seen plus the product of two vectors.
  enum class Form { kFastest, kDense, kSparse };

  BigramPaths(Device &device, const TokenBigram &bigram, Form form = Form::kFastest);

  // Beyond the result, this needs memory for a number a frame, and 3 V an utterance.
  PathSums Sum(const Tensor &logits) const;

 private:
  // W' or its transpose; kernels::BigramMatrix explains the members.
  struct Transitions {
    Tensor dense, offsets, sources, values, left, right;
  };

  Transitions forward_, backward_;
  Tensor stay_weights_, end_weights_;  // k, and W's column 0.
  Tensor exclusions_;                  // Added to the logits: 0, or huge and negative.
};

}  // namespace jebena
