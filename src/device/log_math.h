#pragma once

#include <cmath>

#include "device/launch.h"

// Sums of probabilities in the log domain, for the kernels of losses and searches.

namespace jebena {

constexpr double kLogZero = -HUGE_VAL;
// A task_size for Launch: a node of a recursion costs about as much as this many plain elements.
constexpr Index kNodeCost = 32;

// log(e^term(0) + ... + e^term(count - 1)), for float terms. The sum is taken in blocks, since one
// float sum of 20,000 terms can be off by 1e-4.
template <class Lanes, class Term>
JEBENA_DEVICE float LogSumExp(Lanes lanes, Index count, Term term) {
  constexpr Index kBlock = 512;
  const float largest = lanes.Largest(count, term);
  double sum = 0;
  for (Index first = 0; first < count; first += kBlock) {
    sum += lanes.Sum(Min(count - first, Index{kBlock}),
                     [&](Index j) { return Exp(term(first + j) - largest); });
  }
  return largest + logf(static_cast<float>(sum));
}

}  // namespace jebena
