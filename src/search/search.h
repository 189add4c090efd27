#pragma once

#include "model/network.h"
#include "search/search_options.h"
#include "search/transcript.h"

namespace jebena {

class TokenScorer;

// Greedy or beam search, as the resolved options say. Beam search uses `scorer`, if there is one.
// The transcripts have no words yet.
Rankings SearchTokens(const Network &network, const Tensor &encoded, const SearchOptions &options,
                      const TokenScorer *scorer);

// The best hypothesis for each utterance of the encoder's output. It reads no files, so the
// only graph is an MMI model's bigram.
std::vector<Hypothesis> Search(const Network &network, const Tensor &encoded,
                               const SearchOptions &options);

}  // namespace jebena
