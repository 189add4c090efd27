#pragma once

#include <string>
#include <vector>

#include "graph/fst_file.h"
#include "lm/ngram_model.h"

namespace jebena {

// A graph over words, which says what may be spoken and at what cost, and what to write for it.
// Its epsilon arcs form no cycle.
struct Grammar {
  static Grammar FromNgrams(const NgramModel &model);
  // A file of the user's. `symbols`, if not null, stands in for the tables that it lacks. <s>, </s>
  // and disambiguation symbols such as #0 become epsilon.
  static Grammar FromFst(FstFile file, const Symbols *symbols, const std::string &origin);
  // The words in their order, and nothing else. Each has a label of its own.
  static Grammar FromSentence(const std::vector<std::string> &words);

  std::string origin;  // For messages.
  Graph graph;
  std::vector<std::string> inputs, outputs;  // By label.
  std::vector<std::string> places{};  // By input, if it was text: the first "FILE:LINE" of each.
  std::string language{};             // A code such as de, if it is known.
  bool backs_off = false;             // Whether it is an FST that seems to be an n-gram model.
};

}  // namespace jebena
