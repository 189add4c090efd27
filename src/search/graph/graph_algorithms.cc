#include "search/graph/graph_algorithms.h"

#include "device/profile.h"
#include "search/graph/graph_search.h"

namespace jebena {
namespace {

const DecodingGraph &GraphOfUtterance(const SearchSetup &setup, Index utterance) {
  return *setup.graphs.at(Size(setup.graphs) == 1 ? 0 : utterance);
}

class CtcGraphAlgorithm : public CtcAlgorithm {
 public:
  using CtcAlgorithm::CtcAlgorithm;

  Rankings SearchBatch(const Tensor &encoded) const override {
    const OpScope scope("Search");
    return SearchEach(encoded, [this](Index u, Matrix logits) {
      CtcScores acoustics(std::move(logits));
      return SearchGraph(GraphOfUtterance(Setup(), u), Setup().graph_options, &acoustics);
    });
  }
  std::unique_ptr<FrameSearch> StartSentence(Joiner * /*joiner*/) const override {
    return StartGraphSearch(GraphOfUtterance(Setup(), 0), Setup().graph_options,
                            std::make_unique<CtcScores>());
  }
};

class TransducerGraphAlgorithm : public TransducerAlgorithm {
 public:
  using TransducerAlgorithm::TransducerAlgorithm;

  // One utterance at a time, since the joiner runs on the device.
  Rankings SearchBatch(const Tensor &encoded) const override {
    const OpScope scope("Search");
    std::vector<Matrix> frames = Project(encoded).Unpack();
    Joiner joiner(Transducer());
    Rankings results(frames.size());
    for (Index u = 0; u < Size(frames); ++u) {
      TransducerScores acoustics(&joiner, std::move(frames[u]));
      acoustics.SubtractInternalLm(Setup().graph_options.internal_lm_weight);
      results[u] = SearchGraph(GraphOfUtterance(Setup(), u), Setup().graph_options, &acoustics);
    }
    return results;
  }
  std::unique_ptr<FrameSearch> StartSentence(Joiner *joiner) const override {
    auto acoustics = std::make_unique<TransducerScores>(joiner);
    acoustics->SubtractInternalLm(Setup().graph_options.internal_lm_weight);
    return StartGraphSearch(GraphOfUtterance(Setup(), 0), Setup().graph_options,
                            std::move(acoustics));
  }
};

}  // namespace

std::unique_ptr<SearchAlgorithm> MakeCtcGraphSearch(SearchSetup setup) {
  return std::make_unique<CtcGraphAlgorithm>(std::move(setup));
}

std::unique_ptr<SearchAlgorithm> MakeTransducerGraphSearch(SearchSetup setup) {
  return std::make_unique<TransducerGraphAlgorithm>(std::move(setup));
}

}  // namespace jebena
