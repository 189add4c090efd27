#pragma once

#include <string>
#include <vector>

#include "search/transcript.h"

namespace jebena {

// A sentence of a grammar, or speech that fits none.
struct Sentence {
  Index begin = 0, end = 0;  // The frames in which it lies.
  bool is_rejected = false;
  Transcript transcript{};
  std::vector<std::string> tags{};
};

// Divides a transcript that has its marks, and lies in these frames. What follows the last
// kSentenceEnd is a sentence too. Words get only the spaces that `joins_unspaced` writes, if it is
// not null. Each has tokens, of its own or of a neighbour.
std::vector<Sentence> SplitIntoSentences(const Transcript &marked, Index begin, Index end,
                                         const Tokenizer *joins_unspaced);

}  // namespace jebena
