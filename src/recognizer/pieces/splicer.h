#pragma once

#include <string>
#include <vector>

#include "recognizer/jebena.h"

namespace jebena {

// Joins the words of a signal's consecutive pieces. Where two overlap, it changes over at a word
// that both heard, near the middle, so that none is lost or doubled.
class Splicer {
 public:
  // Returns what is now settled. The last `shared_seconds` of the piece begin the next one too.
  Passage Add(Passage piece, double shared_seconds);

 private:
  // Leaves in `piece` the words from both that are kept.
  void Merge(Passage *piece) const;

  Passage held_;  // The last piece's words in the overlap.
  std::string last_text_;
};

}  // namespace jebena
