#pragma once

#include "model/heads/heads.h"
#include "search/hypothesis.h"

// Searches whose every step is a kernel over the whole batch, so that a GPU is waited for once.

namespace jebena {

// Choosing the survivors takes time in the square of the beam.
constexpr Index kLargestDeviceBeam = 32;

// SearchTransducer's best hypotheses, for a stateless head. A beam of 1 is greedy.
std::vector<Hypothesis> SearchTransducerOnDevice(const TransducerHead &head, const Tensor &encoded,
                                                 Index beam_size, Index second_blank = 0);

// The same as SearchCtcGreedily on each utterance of the logits.
std::vector<Hypothesis> SearchCtcGreedilyOnDevice(const Tensor &logits);

}  // namespace jebena
