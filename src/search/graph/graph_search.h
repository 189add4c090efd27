#pragma once

#include <memory>
#include <vector>

#include "graph/decoding_graph.h"
#include "search/frame_search.h"
#include "search/graph/acoustic_scores.h"
#include "search/graph/graph_search_options.h"

namespace jebena {

// Frame-synchronous Viterbi beam search. A hypothesis is a state of the graph and a context of the
// head, so neither the CTC topology nor the transducer's contexts are ever composed with the graph.
// Nor are hotwords, whose match is a third part of it.
//
// Gives the best alignment of each of up to num_paths distinct outputs, best first. If the beam
// loses every path to a final state, the search is repeated without it; there may still be none.
// The transcripts of a graph that writes pieces have no words yet.
std::vector<Transcript> SearchGraph(const DecodingGraph &graph, const GraphSearchOptions &options,
                                    AcousticScores *acoustics);

// The same search, for frames that arrive in parts. It can be repeated only if it is short and
// nothing was committed; otherwise, with no path to a final state, it ends on the best path.
std::unique_ptr<FrameSearch> StartGraphSearch(const DecodingGraph &graph,
                                              const GraphSearchOptions &options,
                                              std::unique_ptr<AcousticScores> acoustics);

}  // namespace jebena
