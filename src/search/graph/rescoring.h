#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "graph/decoding_graph.h"
#include "lm/ngram_model.h"
#include "search/bias/lm_weights.h"
#include "search/bias/word_segmenter.h"
#include "search/transcript.h"

namespace jebena {

// Ranks the results of a graph search again, with another language model, over words or pieces, in
// place of the graph's costs.
class Rescorer {
 public:
  // Throws if the model lacks most of what the graph writes.
  Rescorer(NgramModel model, const DecodingGraph &graph, Tokenizer tokenizer,
           const LmWeights &weights);

  // `history` is what Remember has kept of the sentence's earlier parts.
  void Rescore(std::vector<Transcript> *transcripts, const std::vector<std::string> &history) const;
  void Remember(const Transcript &part, std::vector<std::string> *history) const;

 private:
  // The history, and then the transcript's words or pieces.
  std::vector<std::string> Units(std::vector<std::string> history,
                                 const Transcript &transcript) const;
  double LogProb(const std::vector<std::string> &units) const;

  std::shared_ptr<const NgramModel> model_;
  Tokenizer tokenizer_;
  LmWeights weights_;
  bool has_pieces_;
  std::optional<WordSegmenter> segmenter_;  // Its words need not be the graph's.
};

}  // namespace jebena
