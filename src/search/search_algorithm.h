#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "model/network.h"
#include "search/frame_search.h"
#include "search/joiner.h"
#include "search/search_options.h"

namespace jebena {

class DecodingGraph;
class TokenScorer;

// What a search is made from. All that it points to must outlive the search.
struct SearchSetup {
  const Network &network;
  SearchOptions options;  // Resolved.

  // For beam search: a language model, hotwords and the word bonus, if there are any.
  const TokenScorer *scorer = nullptr;

  // For graph search: one graph for all utterances, or one for each utterance of a batch.
  std::vector<const DecodingGraph *> graphs{};
  GraphSearchOptions graph_options{};
};

// One way to search one head's output, for batches and for streams. MakeSearch chooses it. Threads
// may share one.
class SearchAlgorithm {
 public:
  virtual ~SearchAlgorithm() = default;

  // The hypotheses of each utterance of the encoder's output, best first. Only a graph of words
  // gives them words.
  virtual Rankings SearchBatch(const Tensor &encoded) const = 0;

  // The head's output for each frame, as a FrameSearch reads it.
  virtual Tensor Project(const Tensor &encoded) const = 0;
  // A stream keeps one joiner for all its sentences. It is null if the head has no predictor.
  virtual std::unique_ptr<Joiner> MakeJoiner() const { return nullptr; }
  virtual std::unique_ptr<FrameSearch> StartSentence(Joiner *joiner) const = 0;
};

// What the searches of a CTC or MMI head have in common.
class CtcAlgorithm : public SearchAlgorithm {
 public:
  explicit CtcAlgorithm(SearchSetup setup) : setup_(std::move(setup)) {}
  Tensor Project(const Tensor &encoded) const override;

 protected:
  const SearchSetup &Setup() const { return setup_; }
  // Calls search(utterance, logits) for the utterances of a batch, in parallel.
  Rankings SearchEach(const Tensor &encoded,
                      const std::function<std::vector<Transcript>(Index, Matrix)> &search) const;

 private:
  SearchSetup setup_;
};

// What the searches of a transducer have in common.
class TransducerAlgorithm : public SearchAlgorithm {
 public:
  explicit TransducerAlgorithm(SearchSetup setup) : setup_(std::move(setup)) {}
  Tensor Project(const Tensor &encoded) const override;
  std::unique_ptr<Joiner> MakeJoiner() const override;

 protected:
  const SearchSetup &Setup() const { return setup_; }
  const TransducerHead &Transducer() const { return setup_.network.transducer.value(); }

 private:
  SearchSetup setup_;
};

}  // namespace jebena
