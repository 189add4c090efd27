#pragma once

#include <vector>

#include "audio/wave.h"
#include "base/random.h"

// New audio from whole clips or from pieces of them. All waves are mono, at one sample rate.

namespace jebena {

class OptionSet;

// A model that has heard only single commands stops listening after the first.
struct JoinOptions {
  static constexpr double kMaxClipSeconds = 4;  // Longer utterances have pauses of their own.
  static constexpr Index kMaxClips = 4;

  float probability = 0;
  float gap_seconds = 2;  // The most.

  void Register(OptionSet *options);
  void Check() const;
  // The length of a long run, of utterances that last up to `seconds`.
  double TypicalLongest(double seconds) const;
};

// Adds a pause of digital silence, and then `next`.
void AppendAfterGap(const Wave &next, double gap_seconds, Wave *run);

// Something like unbroken speech in the clips' voices that is no sentence of theirs: pieces of
// about a syllable, some of them backwards, that fade into each other. Silent if the clips are.
Wave Babble(const std::vector<Wave> &clips, Index num_samples, int sample_rate, RandomKey key);

}  // namespace jebena
