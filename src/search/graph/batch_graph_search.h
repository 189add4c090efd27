#pragma once

#include <vector>

#include "search/graph/graph_search.h"
#include "search/search_options.h"

namespace jebena {

// SearchGraph for each utterance of the encoder's output, with its own graph.
// `head` is not kAuto.
Rankings SearchGraphs(const Network &network, Head head, const Tensor &encoded,
                      const std::vector<const DecodingGraph *> &graphs,
                      const GraphSearchOptions &options);

}  // namespace jebena
