#include "search/beam/beam_algorithms.h"

#include "search/beam/ctc_search.h"
#include "search/beam/device_search.h"
#include "search/beam/transducer_search.h"

namespace jebena {
namespace {

// The searches on a device have no scorer, and give only the best hypothesis.
bool CanSearchOnDevice(const SearchSetup &setup, const Tensor &encoded) {
  return encoded.GetDevice().IsGpu() && setup.scorer == nullptr && setup.options.nbest == 1;
}

Rankings OneBestRankings(std::vector<Hypothesis> hypotheses) {
  Rankings results;
  for (Hypothesis &best : hypotheses) results.push_back({Transcript{std::move(best), {}}});
  return results;
}

class CtcTokenAlgorithm : public CtcAlgorithm {
 public:
  using CtcAlgorithm::CtcAlgorithm;

  Rankings SearchBatch(const Tensor &encoded) const override {
    return SearchEach(encoded, [this](Index /*utterance*/, Matrix logits) {
      const std::unique_ptr<FrameSearch> search = StartSentence(nullptr);
      search->Read(std::move(logits));
      return search->Finish();
    });
  }
};

class CtcGreedyAlgorithm : public CtcTokenAlgorithm {
 public:
  using CtcTokenAlgorithm::CtcTokenAlgorithm;

  Rankings SearchBatch(const Tensor &encoded) const override {
    if (!CanSearchOnDevice(Setup(), encoded)) return CtcTokenAlgorithm::SearchBatch(encoded);
    return OneBestRankings(SearchCtcGreedilyOnDevice(Project(encoded)));
  }
  std::unique_ptr<FrameSearch> StartSentence(Joiner * /*joiner*/) const override {
    return StartGreedyCtcSearch();
  }
};

class CtcBeamAlgorithm : public CtcTokenAlgorithm {
 public:
  using CtcTokenAlgorithm::CtcTokenAlgorithm;

  std::unique_ptr<FrameSearch> StartSentence(Joiner * /*joiner*/) const override {
    return StartCtcPrefixSearch(Setup().options.beam_size, Setup().scorer);
  }
};

class TransducerBeamAlgorithm : public TransducerAlgorithm {
 public:
  using TransducerAlgorithm::TransducerAlgorithm;

  Rankings SearchBatch(const Tensor &encoded) const override {
    const SearchOptions &options = Setup().options;
    if (CanSearchOnDevice(Setup(), encoded) && !Transducer().IsRecurrent() &&
        options.beam_size <= kLargestDeviceBeam)
      return OneBestRankings(
          SearchTransducerOnDevice(Transducer(), encoded, options.beam_size, options.second_blank));
    return SearchTransducer(Transducer(), encoded, options.beam_size, Setup().scorer,
                            options.second_blank);
  }
  std::unique_ptr<FrameSearch> StartSentence(Joiner *joiner) const override {
    const SearchOptions &options = Setup().options;
    return StartTransducerSearch(joiner, options.beam_size, Setup().scorer, options.second_blank);
  }
};

}  // namespace

std::unique_ptr<SearchAlgorithm> MakeCtcGreedySearch(SearchSetup setup) {
  return std::make_unique<CtcGreedyAlgorithm>(std::move(setup));
}

std::unique_ptr<SearchAlgorithm> MakeCtcBeamSearch(SearchSetup setup) {
  return std::make_unique<CtcBeamAlgorithm>(std::move(setup));
}

std::unique_ptr<SearchAlgorithm> MakeTransducerGreedySearch(SearchSetup setup) {
  setup.options.beam_size = 1;
  return MakeTransducerBeamSearch(std::move(setup));
}

std::unique_ptr<SearchAlgorithm> MakeTransducerBeamSearch(SearchSetup setup) {
  return std::make_unique<TransducerBeamAlgorithm>(std::move(setup));
}

}  // namespace jebena
