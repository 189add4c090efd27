#pragma once

#include "graph/decoding_graph.h"
#include "lm/token_bigram.h"

namespace jebena {

// An MMI model's own bigram. The graph writes the tokeniser's pieces, or nothing if that is null.
DecodingGraph BigramGraph(const TokenBigram &bigram, const Tokenizer *tokenizer);

}  // namespace jebena
