#pragma once

#include "model/network.h"
#include "search/search_options.h"
#include "search/transcript.h"

namespace jebena {

// The best hypothesis for each utterance of the encoder's output. It reads no files, so the
// only graph is an MMI model's bigram.
std::vector<Hypothesis> Search(const Network &network, const Tensor &encoded,
                               const SearchOptions &options);

}  // namespace jebena
