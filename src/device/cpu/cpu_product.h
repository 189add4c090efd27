#pragma once

#include "device/gemm.h"

namespace jebena {

// A float32 product, on this thread. The bits of an element depend on its row of a, its column of b
// and the vector set alone, so rows and columns may be divided among threads in any way.
void MultiplyPart(const Gemm &product);

// The same for a product that is never divided among threads, and so may be summed in another
// order.
void MultiplyWhole(const Gemm &product);

// MultiplyPart sums runs of this many terms, then adds the bias and the runs' sums in order.
Index TermsAtOnce(Index num_terms, bool a_is_transposed = false);

// Parts of a product waste the least if they begin at multiples of these.
constexpr Index kProductRowStep = 12, kProductColStep = 16;

}  // namespace jebena
