#include "data/augment/reverb.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/error.h"
#include "data/augment/sound_level.h"
#include "feat/convolve.h"

namespace jebena {
namespace {

// Reflections that coincide can be stronger than the direct sound, so this is the first sample that
// reaches half of the peak, and then the top of its slope.
Index FindDirectSound(const std::vector<float> &response) {
  float peak = 0;
  for (const float tap : response) peak = std::max(peak, std::abs(tap));
  Index t = 0;
  while (std::abs(response[t]) < peak / 2) ++t;
  while (t + 1 < Size(response) && std::abs(response[t + 1]) > std::abs(response[t])) ++t;
  return t;
}

}  // namespace

Wave SyntheticRoom(float decay_seconds, int sample_rate, RandomKey key) {
  const auto rate = static_cast<float>(sample_rate);
  const Index gap = std::lround(rate * (0.002f + 0.01f * key.Uniform(0)));
  Wave room{sample_rate, Matrix(1, gap + 2 + std::lround(rate * decay_seconds))};
  const float low_decay = std::pow(1e-3f, 1 / (rate * decay_seconds));
  const float high_decay = std::pow(low_decay, 1 + key.Uniform(1));
  constexpr float kCrossoverHertz = 1500;
  const float smoothing = 1 - std::exp(-2 * static_cast<float>(M_PI) * kCrossoverHertz / rate);
  const RandomKey tail = key.With("tail");
  float low = 0, low_level = 1, high_level = 1;
  double energy = 0;
  for (Index t = gap; t < room.NumSamples(); ++t) {
    const float white = 2 * tail.Uniform(t) - 1;
    low += smoothing * (white - low);
    const float tap = low_level * low + high_level * (white - low);
    room.samples(0, t) = tap;
    energy += tap * tap;
    low_level *= low_decay;
    high_level *= high_decay;
  }
  room.samples(0, 0) = static_cast<float>(std::sqrt(energy * PowerRatio(-6 + 15 * key.Uniform(2))));
  return room;
}

Wave Reverberate(const Wave &speech, const Wave &response) {
  JEBENA_CHECK(speech.NumChannels() == 1 && response.NumChannels() == 1);
  JEBENA_CHECK_EQ(speech.sample_rate, response.sample_rate);
  const std::vector<float> &taps = response.samples.Values();
  if (taps.empty()) return speech;
  Wave result{speech.sample_rate, Matrix(1, speech.NumSamples())};
  Convolve(speech.samples.Data(), speech.NumSamples(), taps, FindDirectSound(taps),
           result.samples.Data());
  return SetPower(Power(speech), &result) ? result : speech;
}

}  // namespace jebena
