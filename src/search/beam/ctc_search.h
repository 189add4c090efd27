#pragma once

#include <memory>

#include "search/frame_search.h"

// logits: [frames, vocabulary], of one utterance. A token that lasts several frames has the highest
// of their confidences.

namespace jebena {

class TokenScorer;

// Takes the best token of each frame, and removes repeats and blanks.
std::unique_ptr<FrameSearch> StartGreedyCtcSearch();
Hypothesis SearchCtcGreedily(Matrix logits);

// Prefix beam search: the probability of a token sequence is summed over its alignments. `scorer`
// may be null.
std::unique_ptr<FrameSearch> StartCtcPrefixSearch(Index beam_size, const TokenScorer *scorer);
Hypothesis SearchCtcPrefixes(Matrix logits, Index beam_size, const TokenScorer *scorer = nullptr);

// Adds a frame's best token to the result of a greedy search. `previous` is the last frame's.
void AddGreedyCtcFrame(Index token, Index previous, Index frame, float confidence,
                       Hypothesis *result);

}  // namespace jebena
