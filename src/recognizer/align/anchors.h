#pragma once

#include <string>
#include <vector>

#include "recognizer/align/comparison.h"

namespace jebena {

// The two sides of a comparison, divided at the words that they share.
struct Anchoring {
  // With a dictionary, each token of the hearing is a word, and words are compared by their tokens.
  Anchoring(const std::vector<WrittenWord> &text, const Hearing &hearing, const Aligner &aligner,
            const Tokenizer &tokenizer);

  Transcript heard;  // Without words that have no letters.
  // For each word of either side, its ComparedParts.
  std::vector<std::vector<std::string>> written_parts, heard_parts;
  // Runs of anchors agree, and are placed. The gaps between them still count as differing.
  std::vector<Stretch> stretches;
};

}  // namespace jebena
