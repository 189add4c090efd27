#pragma once

#include "recognizer/jebena.h"

namespace jebena {

// What a signal's decoding has to tell, in order.
struct Event {
  enum class Kind {
    kGuess,  // The words since the last passage, which may still change.
    kPassage,
    kHole,        // Speech that has no words.
    kNoSentence,  // A stretch that no sentence of the graph fits.
    kEnd,
  } kind;
  Passage passage{};
};

}  // namespace jebena
