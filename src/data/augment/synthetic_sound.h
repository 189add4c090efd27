#pragma once

#include "audio/wave.h"
#include "base/random.h"

namespace jebena {

// Mono sound that is no speech: one or two of hiss and wind, hum and motors, beeps and sirens,
// knocks and crackle, music, and the calls of animals. It is a function of the key, and has no set
// level.
Wave SyntheticSound(Index num_samples, int sample_rate, RandomKey key);

// The same alone, from barely audible to as loud as speech, perhaps in a room and over a hiss.
Wave SyntheticClip(Index num_samples, int sample_rate, RandomKey key);

}  // namespace jebena
