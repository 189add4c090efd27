#pragma once

#include "graph/decoding_graph.h"
#include "search/bias/lm_weights.h"
#include "search/graph/backtrace.h"
#include "search/transcript.h"

namespace jebena {

// Stands in a path for a frame that repeats the last token with a higher confidence.
inline constexpr Graph::Arc kRepeatArc{kEpsilon, kEpsilon, 0, kNoId};

// With `keeps_marks`, those of a graph of sentences are words too, with no tokens.
Transcript TranscriptOfPath(const GraphPath &path, const DecodingGraph &graph,
                            const LmWeights &weights, bool keeps_marks = false);

}  // namespace jebena
