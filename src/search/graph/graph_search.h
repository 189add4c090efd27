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

// A search that begins in any of several states, and may end in any.
struct OpenEndedSearch {
  struct Start {
    Id state;
    float cost;
  };
  std::vector<Start> starts;
  // By frame: what a hypothesis pays if it reads no token within `reach` frames of it. A transducer
  // that has skipped one word may skip all the rest at almost no cost of its own.
  std::vector<float> omission_costs;
  Index reach;
  float least_log_prob;  // Of a token that may be read.
};

struct OpenEndedPath {
  Index start;
  Id state;
  double cost;            // As the search weighs it, with that of its start.
  Transcript transcript;  // With its marks. Its acoustic cost includes omissions.
};

// The best path to each state that is within the beam.
std::vector<OpenEndedPath> SearchOpenEnded(const DecodingGraph &graph, GraphSearchOptions options,
                                           const OpenEndedSearch &open_ended,
                                           AcousticScores *acoustics);

// SearchGraph, for frames that arrive in parts. It can be repeated only if it is short and
// nothing was committed; otherwise, with no path to a final state, it ends on the best path.
std::unique_ptr<FrameSearch> StartGraphSearch(const DecodingGraph &graph,
                                              const GraphSearchOptions &options,
                                              std::unique_ptr<AcousticScores> acoustics);

}  // namespace jebena
