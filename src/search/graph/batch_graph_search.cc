#include "search/graph/batch_graph_search.h"

#include "base/parallel.h"
#include "device/profile.h"

namespace jebena {

Rankings SearchGraphs(const Network &network, Head head, const Tensor &encoded,
                      const std::vector<const DecodingGraph *> &graphs,
                      const GraphSearchOptions &options) {
  const OpScope scope("Search");
  Rankings results(graphs.size());
  if (head == Head::kTransducer) {  // One utterance at a time, since the joiner runs on the device.
    std::vector<Matrix> frames = network.transducer->encoder_proj(encoded).Unpack();
    Joiner joiner(*network.transducer);
    for (Index u = 0; u < Size(graphs); ++u) {
      TransducerAcoustics acoustics(&joiner, std::move(frames[u]));
      results[u] = SearchGraph(*graphs[u], options, &acoustics);
    }
    return results;
  }
  std::vector<Matrix> logits = (*network.ctc)(encoded, {}).Unpack();
  ParallelFor(Size(graphs), 1, [&](Index begin, Index end) {
    for (Index u = begin; u < end; ++u) {
      CtcAcoustics acoustics(std::move(logits[u]));
      results[u] = SearchGraph(*graphs[u], options, &acoustics);
    }
  });
  return results;
}

}  // namespace jebena
