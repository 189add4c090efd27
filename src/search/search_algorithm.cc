#include "search/search_algorithm.h"

#include "base/parallel.h"

namespace jebena {

Tensor CtcAlgorithm::Project(const Tensor &encoded) const {
  JEBENA_CHECK(setup_.network.ctc != nullptr);
  return (*setup_.network.ctc)(encoded, {});
}

Rankings CtcAlgorithm::SearchEach(
    const Tensor &encoded,
    const std::function<std::vector<Transcript>(Index, Matrix)> &search) const {
  std::vector<Matrix> logits = Project(encoded).Unpack();
  Rankings results(logits.size());
  ParallelFor(Size(logits), 1, [&](Index begin, Index end) {
    for (Index u = begin; u < end; ++u) results[u] = search(u, std::move(logits[u]));
  });
  return results;
}

Tensor TransducerAlgorithm::Project(const Tensor &encoded) const {
  return Transducer().encoder_proj(encoded);
}

std::unique_ptr<Joiner> TransducerAlgorithm::MakeJoiner() const {
  return std::make_unique<Joiner>(Transducer());
}

}  // namespace jebena
