#pragma once

#include <string>
#include <vector>

#include "graph/graph.h"
#include "graph/lexicon.h"
#include "model/model.h"
#include "search/search_algorithm.h"
#include "search/transcript.h"

namespace jebena {

// Forced alignment: a search, with no pruning, of the graph of one transcript.
class Aligner {
 public:
  // `texts` are all that will be aligned, and `origin` names them. Without the name of a
  // pronunciation dictionary, the tokeniser spells the words. Throws if either lacks most of them,
  // or the dictionary lacks one and has no <unk>. The model must outlive the aligner.
  Aligner(const Model &model, Head head, const std::string &lexicon_name,
          const std::vector<std::string> &texts, const std::string &origin);

  // For each utterance of the encoder's output, its text's best alignment; or none, if it has too
  // few frames.
  Rankings operator()(const Tensor &encoded, const std::vector<std::string> &texts) const;

 private:
  SearchSetup setup_;  // Without graphs.
  Lexicon lexicon_;
};

}  // namespace jebena
