#pragma once

#include <memory>

#include "search/frame_search.h"
#include "search/joiner.h"

namespace jebena {

class TokenScorer;

// Beam search in which hypotheses with the same tokens merge. With one token a frame it is
// icefall's "modified" search. A beam of 1 is greedy search. `scorer` may be null.
// `second_blank` is as SecondBlank gives it.
std::unique_ptr<FrameSearch> StartTransducerSearch(Joiner *joiner, Index beam_size,
                                                   const TokenScorer *scorer, Index second_blank);

// The same for a batch, with each utterance's hypotheses best first. All utterances advance
// together, with one joiner call a round.  encoded: [frames, encoder dim].
Rankings SearchTransducer(const TransducerHead &head, const Tensor &encoded, Index beam_size,
                          const TokenScorer *scorer = nullptr, Index second_blank = 0);

}  // namespace jebena
