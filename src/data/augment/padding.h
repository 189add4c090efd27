#pragma once

#include <vector>

#include "audio/wave.h"
#include "base/random.h"

namespace jebena {

class OptionSet;

// Pauses around an utterance. A model that has heard only tightly cut clips takes silence for
// words.
struct PaddingOptions {
  float seconds = 0;  // The most at each end.
  float probability = 0.7f;
  std::vector<float> snr{10, 60};  // Decibels.

  void Register(OptionSet *options);
  void Check() const;
  bool IsDrawn(RandomKey key) const { return seconds > 0 && key.Uniform(0) < probability; }
};

// In seconds.
struct AddedPauses {
  double before = 0, after = 0;

  // Those that Pad adds.
  static AddedPauses Draw(const PaddingOptions &options, RandomKey key);
};

// Lengthens mono speech at both ends. A hiss of random colour covers all of it, since no microphone
// gives digital silence, and a change of background would give the speech's ends away.
Wave Pad(const Wave &speech, const PaddingOptions &options, RandomKey key);

}  // namespace jebena
