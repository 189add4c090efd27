#include "search/search.h"

#include "base/parallel.h"
#include "search/beam/ctc_search.h"
#include "search/beam/device_search.h"
#include "search/beam/transducer_search.h"
#include "search/graph/batch_graph_search.h"
#include "search/graph/bigram_graph.h"

namespace jebena {
namespace {

Rankings Alone(std::vector<Hypothesis> hypotheses) {
  Rankings results;
  for (Hypothesis &best : hypotheses) results.push_back({Transcript{std::move(best), {}}});
  return results;
}

}  // namespace

Rankings SearchTokens(const Network &network, const Tensor &encoded, const SearchOptions &options,
                      const TokenScorer *scorer) {
  const bool is_greedy = options.method == SearchMethod::kGreedy;
  const bool stays_on_device =
      encoded.GetDevice().IsGpu() && scorer == nullptr && options.nbest == 1;
  if (options.head == Head::kTransducer) {
    const TransducerHead &head = network.transducer.value();
    const Index beam_size = is_greedy ? 1 : options.beam_size;
    return stays_on_device && head.config.IsStateless() && beam_size <= kLargestDeviceBeam
               ? Alone(SearchTransducerOnDevice(head, encoded, beam_size, options.second_blank))
               : SearchTransducer(head, encoded, beam_size, scorer, options.second_blank);
  }
  if (stays_on_device && is_greedy)
    return Alone(SearchCtcGreedilyOnDevice((*network.ctc)(encoded, {})));

  std::vector<Matrix> logits = (*network.ctc)(encoded, {}).Unpack();
  Rankings results(logits.size());
  ParallelFor(Size(logits), 1, [&](Index begin, Index end) {
    for (Index u = begin; u < end; ++u) {
      const auto search =
          is_greedy ? StartGreedyCtcSearch() : StartCtcPrefixSearch(options.beam_size, scorer);
      search->Read(std::move(logits[u]));
      results[u] = search->Finish();
    }
  });
  return results;
}

std::vector<Hypothesis> Search(const Network &network, const Tensor &encoded,
                               const SearchOptions &options) {
  const SearchOptions resolved = options.Resolved(network);
  Rankings rankings;
  if (resolved.method == SearchMethod::kGraph) {
    JEBENA_CHECK(options.graph.empty() && options.lm.empty()) << "Searcher searches graphs.";
    const DecodingGraph graph = BigramGraph(*network.bigram, nullptr);
    const std::vector graphs(encoded.GetLayout().NumUtterances(), &graph);
    rankings = SearchGraphs(network, resolved.head, encoded, graphs, resolved.ForGraphSearch());
  } else {
    rankings = SearchTokens(network, encoded, resolved, nullptr);
  }
  std::vector<Hypothesis> results;
  for (std::vector<Transcript> &ranking : rankings)
    results.push_back(ranking.empty() ? Hypothesis() : std::move(ranking.front().hypothesis));
  return results;
}

}  // namespace jebena
