#pragma once

#include "search/search_algorithm.h"

// SearchGraph and StartGraphSearch with each kind of head. A stream needs a setup with one graph.

namespace jebena {

std::unique_ptr<SearchAlgorithm> MakeCtcGraphSearch(SearchSetup setup);
std::unique_ptr<SearchAlgorithm> MakeTransducerGraphSearch(SearchSetup setup);

}  // namespace jebena
