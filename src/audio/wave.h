#pragma once

#include "base/index.h"
#include "base/matrix.h"

namespace jebena {

// What a 16-bit sample is divided by to lie in [-1, 1).
constexpr float kInt16Scale = 32768;
// Rates beyond these come from damaged headers, and resampling them could exhaust memory.
constexpr int kMinSampleRate = 1000, kMaxSampleRate = 768000;

// Sound in memory.
struct Wave {
  int sample_rate = 0;  // Hz.
  Matrix samples;       // [channels, time]; full scale is 1.

  Index NumChannels() const { return samples.NumRows(); }
  Index NumSamples() const { return samples.NumCols(); }
  double Seconds() const { return static_cast<double>(NumSamples()) / sample_rate; }
};

// The mean of the channels, or where they would cancel, what ChannelMixer makes of them.
Wave MixChannels(const Wave &wave);

// One channel, counted from 0. Throws if the wave lacks it.
Wave SelectChannel(const Wave &wave, Index channel);

}  // namespace jebena
