#pragma once

#include "search/search_algorithm.h"

// Greedy and beam searches over tokens. On a GPU, a batch is searched there if that is possible.

namespace jebena {

std::unique_ptr<SearchAlgorithm> MakeCtcGreedySearch(SearchSetup setup);
std::unique_ptr<SearchAlgorithm> MakeCtcBeamSearch(SearchSetup setup);
std::unique_ptr<SearchAlgorithm> MakeTransducerGreedySearch(SearchSetup setup);
std::unique_ptr<SearchAlgorithm> MakeTransducerBeamSearch(SearchSetup setup);

}  // namespace jebena
