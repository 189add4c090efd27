#pragma once

#include <vector>

#include "base/index.h"
#include "search/bias/lm_weights.h"

namespace jebena {

class Hotwords;

struct GraphSearchOptions {
  float beam = 16;          // Hypotheses that cost this much more than the best are dropped.
  Index max_active = 2000;  // The most hypotheses that are kept.
  LmWeights weights{};
  Index num_paths = 1;
  const Hotwords *hotwords = nullptr;  // In the units of the graph's outputs.
  std::vector<Index>
      unspoken_tokens{};         // Such as commas, which may come anywhere and write nothing.
  float internal_lm_weight = 0;  // For a transducer: see TransducerScores::SubtractInternalLm.
};

}  // namespace jebena
