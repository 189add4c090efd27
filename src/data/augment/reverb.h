#pragma once

#include "audio/wave.h"
#include "base/random.h"

namespace jebena {

// The impulse response of a diffuse room (Polack, 1988): the direct sound, and after a few
// milliseconds, noise that falls by 60 dB in `decay_seconds`, its high frequencies sooner. The
// direct sound is from 6 dB weaker to 9 dB stronger than all the rest.
Wave SyntheticRoom(float decay_seconds, int sample_rate, RandomKey key);

// Speech as heard through a room, with its length and power kept. The response's delay is removed,
// so that words stay where they were. Both are mono and of one rate. A silent response does
// nothing.
Wave Reverberate(const Wave &speech, const Wave &response);

}  // namespace jebena
