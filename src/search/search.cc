#include "search/search.h"

#include <optional>

#include "search/graph/bigram_graph.h"
#include "search/search_factory.h"

namespace jebena {

std::vector<Hypothesis> Search(const Network &network, const Tensor &encoded,
                               const SearchOptions &options) {
  SearchSetup setup{network, options.Resolved(network)};
  std::optional<DecodingGraph> bigram;
  if (setup.options.method == SearchMethod::kGraph) {
    JEBENA_CHECK(options.graph.empty() && options.lm.empty()) << "Searcher reads graphs.";
    setup.graphs = {&bigram.emplace(BigramGraph(*network.bigram, nullptr))};
    setup.graph_options = setup.options.ForGraphSearch();
  }
  Rankings rankings = MakeSearch(std::move(setup))->SearchBatch(encoded);
  std::vector<Hypothesis> results;
  for (std::vector<Transcript> &ranking : rankings)
    results.push_back(ranking.empty() ? Hypothesis() : std::move(ranking.front().hypothesis));
  return results;
}

}  // namespace jebena
