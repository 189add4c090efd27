#pragma once

namespace jebena {

// A hypothesis scores ln P(audio) + lm_weight ln P(words) + word_bonus x its number of words.
struct LmWeights {
  float lm_weight = 1, word_bonus = 0;
};

}  // namespace jebena
