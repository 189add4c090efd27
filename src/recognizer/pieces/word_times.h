#pragma once

#include <vector>

#include "recognizer/jebena.h"
#include "recognizer/pieces/pauses.h"
#include "search/transcript.h"

namespace jebena {

// Where a transcript lies in a signal, in frames of its features.
struct Timeline {
  Span frames;
  std::vector<Span> pauses;
  Index origin;  // Of the encoder's frame 0.
  Index subsampling;
  double frames_per_second;
};

// A word runs from its first token until the next word or silence, but no further than its last
// token's duration. Only a TDT head gives that; for others it is a limit. The word is then moved
// into the stretch between pauses that has most of its tokens. Words never overlap. With
// `by_character`, scripts without spaces are timed so.
std::vector<Word> TimeWords(const Transcript &transcript, const Timeline &timeline,
                            const Tokenizer &tokenizer, bool by_character = true);

// A causal model marks a word late, but tokens that come long into a pause are imagined. `tokens`
// is from the first one's frame to the last one's, and the pauses are known up to `num_heard`.
bool IsImagined(Span tokens, const std::vector<Span> &pauses, Index num_heard,
                const PauseFinder &clock);

}  // namespace jebena
