#pragma once

#include <vector>

#include "audio/wave.h"
#include "base/random.h"

// The two sources that synthetic sounds are made of. Times are in seconds, and pitches in hertz.

namespace jebena {

// When a sound comes, and how its level moves.
struct Envelope {
  float start = 0, length = 0, gain = 1;
  float attack = 0.005f, release = 0.005f;
  float decay = 0;                            // Nepers a second.
  float tremolo_rate = 0, tremolo_depth = 0;  // At a depth of 1, it falls silent between beats.

  float At(float time) const;  // From `start`.
};

struct Pitch {
  float hertz = 440;
  float glide = 0, arch = 0;  // In octaves: from start to end, and of a rise in the middle.
  float vibrato_rate = 0, vibrato_depth = 0, jitter = 0;  // The last two in octaves.
};

// White noise goes through one pole, and is then mixed with a band of itself.
struct NoiseColour {
  float pole = 0;
  float band_hertz = 1000, band_width = 200, band_share = 0;
};

// Mono audio to which sounds are added. What lies beyond its ends is left out.
class SoundCanvas {
 public:
  SoundCanvas(Index num_samples, int sample_rate);

  float Seconds() const { return static_cast<float>(wave_.Seconds()); }
  // `harmonics` are amplitudes, from the fundamental up. Each source has a power of about 1 before
  // its envelope.
  void AddTone(const Envelope &envelope, const Pitch &pitch, const std::vector<float> &harmonics,
               RandomKey key);
  void AddNoise(const Envelope &envelope, const NoiseColour &colour, RandomKey key);

  Wave Take() { return std::move(wave_); }

 private:
  Index Visible(const Envelope &envelope) const;
  void Add(const Envelope &envelope, const std::vector<float> &source);

  Wave wave_;
  float rate_;
};

}  // namespace jebena
