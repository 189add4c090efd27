#pragma once

#include "search/search_algorithm.h"

namespace jebena {

// The search for the setup's head and method. Decoding, streams, alignment and the trainer's
// evaluation all get theirs here.
std::unique_ptr<SearchAlgorithm> MakeSearch(SearchSetup setup);

}  // namespace jebena
