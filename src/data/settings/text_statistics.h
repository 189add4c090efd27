#pragma once

#include <string>
#include <vector>

#include "base/index.h"
#include "text/tokenizer.h"

namespace jebena {

// The transcripts of a table of "ID words" lines. Throws if none has a word.
std::vector<std::string> ReadTranscripts(const std::string &path);

struct TextStatistics {
  Index num_words = 0, num_distinct_words = 0;
  Index num_singletons = 0;  // Words that occur once.
  Index num_characters = 0, num_distinct_characters = 0;
  bool is_unspaced = false;  // Whether most characters are of a script with no spaces.

  static TextStatistics Of(const std::vector<std::string> &transcripts);
};

struct TokenCounts {
  Index all = 0, unknown = 0;

  void Add(const std::string &transcript, const Tokenizer &tokenizer);
};

}  // namespace jebena
