#pragma once

#include "graph/graph.h"
#include "lm/token_bigram.h"

// Graphs over tokens, such as a language model or the spellings of one transcript. They read
// LabelOfToken(token), never blank, and the weight of a sequence is the sum over its paths.

namespace jebena {

Graph ChainAcceptor(const std::vector<Index> &tokens);
Graph BigramAcceptor(const TokenBigram &bigram);

// The sequences that both accept, with the product of their weights. `spellings` has no epsilons.
// If there is none, the result has no states.
Graph IntersectAcceptors(const Graph &model, const Graph &spellings);

}  // namespace jebena
