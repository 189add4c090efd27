#pragma once

#include <string>
#include <vector>

#include "recognizer/jebena.h"

namespace jebena {

struct Cue {
  double start, end;
  std::vector<std::string> lines;
};

// Whether a long pause or the end of a sentence lies between the two.
bool PartsRuns(const Word &word, const Word &next);

// Cues of at most two lines of 42 columns and 7 s, each within one run of words. They divide a run
// about evenly, so that none is left with a word or two, and at a comma where one is near.
std::vector<Cue> MakeCues(const Passage &passage);

// With the blank line that ends it. `number` counts from 1.
std::string SrtCue(const Cue &cue, std::size_t number);
std::string VttCue(const Cue &cue);

}  // namespace jebena
