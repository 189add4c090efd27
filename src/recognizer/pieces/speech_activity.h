#pragma once

#include <vector>

#include "recognizer/jebena.h"
#include "recognizer/pieces/pauses.h"

namespace jebena {

// Tells speech from other sound by its features alone, and so can check any model. Speech changes
// the shape of its spectrum at the rate of syllables. Noise and most music keep theirs, or rise and
// fall in all bands together. In features of unknown origin it finds no speech.
class SpeechActivity {
 public:
  // features: before the model's transform, from `first_frame` on. `pauses` are those within.
  SpeechActivity(const PauseFinder &find_pauses, const Matrix &features, Index first_frame,
                 const std::vector<Span> &pauses);

  // A stretch of speech that has no words.
  struct Hole {
    Span speech;  // From its first frame of speech to its last.
    Span gap;     // From the word before to the word after.
  };
  // Those within `frames`, in order. The words are in order too, and timed from frame 0.
  std::vector<Hole> FindHoles(const std::vector<Word> &words, Span frames) const;

  // Whether the sound around a word is certainly of another kind.
  bool IsOtherSound(const Word &word) const;
  // Whether no part of it is like speech. The silence after a short word does not count against it.
  bool HasNoSyllable(const Word &word) const;

 private:
  Index FrameAt(double seconds) const;

  const PauseFinder *find_pauses_;
  Index first_frame_;
  std::vector<Span> pauses_;
  std::vector<float> change_;    // By frame: of the spectrum's shape, in dB.
  std::vector<bool> is_speech_;  // Likewise.
};

}  // namespace jebena
