#include "search/search_factory.h"

#include <algorithm>

#include "base/error.h"
#include "search/beam/beam_algorithms.h"
#include "search/graph/graph_algorithms.h"

namespace jebena {
namespace {

struct SearchMaker {
  Head head;
  SearchMethod method;
  std::unique_ptr<SearchAlgorithm> (*make)(SearchSetup);
};

// A new search gets a line here.
constexpr SearchMaker kSearchMakers[] = {
    {Head::kCtc, SearchMethod::kGreedy, MakeCtcGreedySearch},
    {Head::kCtc, SearchMethod::kBeam, MakeCtcBeamSearch},
    {Head::kCtc, SearchMethod::kGraph, MakeCtcGraphSearch},
    {Head::kTransducer, SearchMethod::kGreedy, MakeTransducerGreedySearch},
    {Head::kTransducer, SearchMethod::kBeam, MakeTransducerBeamSearch},
    {Head::kTransducer, SearchMethod::kGraph, MakeTransducerGraphSearch},
};

}  // namespace

std::unique_ptr<SearchAlgorithm> MakeSearch(SearchSetup setup) {
  const auto *maker =
      std::find_if(std::begin(kSearchMakers), std::end(kSearchMakers), [&](const SearchMaker &m) {
        return m.head == setup.options.head && m.method == setup.options.method;
      });
  JEBENA_CHECK(maker != std::end(kSearchMakers)) << "The search options are not resolved.";
  return maker->make(std::move(setup));
}

}  // namespace jebena
