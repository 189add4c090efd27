#pragma once

#include "base/output.h"
#include "graph/graph.h"
#include "graph/symbols.h"

// What OpenFst does for us. Its headers are slow to compile, so one file includes them.

namespace jebena {

// Writes a vector FST with standard arcs, and with the symbol tables that are not null.
void WriteFst(const Graph &graph, const Symbols *input_symbols, const Symbols *output_symbols,
              Output *output);

// Without the states that lie on no path from the start to a final state.
Graph Trimmed(const Graph &graph);

// For each state, a number below NumStates() that it shares with those on a cycle of epsilons with
// it, and with no others.
std::vector<Id> EpsilonComponents(const Graph &graph);

// Removes the arcs that read and write nothing, which must form no cycle, and trims. The
// probabilities of parallel paths add up.
Graph WithoutEpsilons(const Graph &graph);

}  // namespace jebena
