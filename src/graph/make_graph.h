#pragma once

#include <string>

#include "graph/decoding_graph.h"

namespace jebena {

class OptionSet;

struct GraphOptions {
  std::string lm, phrases, jsgf, grammar, words, lexicon;  // Kaldi names of files.
  std::string language;

  void Register(OptionSet *options);
};

// A grammar gives a graph of sentences, unless it is an n-gram model or over pieces.
DecodingGraph MakeGraph(const GraphOptions &options, const Tokenizer &tokenizer);

}  // namespace jebena
