#pragma once

#include "device/gemm.h"

namespace jebena {

// A product into float32, on this thread. The bits of an element depend on its row of a, its column
// of b and the vector set alone, so rows and columns may be divided among threads in any way.
void MultiplyPart(const Gemm &product);

// The same for a product that is never divided among threads, and so may be summed in another
// order.
void MultiplyWhole(const Gemm &product);

// The length of nearly equal parts, in multiples of `step`, that are about `limit` at most.
constexpr Index PartLength(Index length, Index limit, Index step) {
  return RoundUp(DivideRoundingUp(length, DivideRoundingUp(length, limit)), step);
}

// In float32, MultiplyPart sums runs of this many terms, then adds the bias and the runs' sums in
// order.
Index TermsAtOnce(Index num_terms, bool a_is_transposed = false);

// Parts of a product waste the least if they begin at multiples of these.
constexpr Index kProductRowStep = 12, kProductColStep = 16;

}  // namespace jebena
