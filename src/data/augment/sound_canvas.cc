#include "data/augment/sound_canvas.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace jebena {
namespace {

constexpr float kFullTurn = 6.2831853f;
constexpr Index kControlSamples = 16;  // Pitch and level are set once for so many.
constexpr Index kPeriodSamples = 1024;
using Period = std::array<float, kPeriodSamples>;

// One period of the first `count` harmonics, at random phases.
Period DrawPeriod(const std::vector<float> &harmonics, Index count, RandomKey key) {
  static const Period sine = [] {
    Period values{};
    for (Index i = 0; i < kPeriodSamples; ++i)
      values[i] = std::sin(kFullTurn * static_cast<float>(i) / kPeriodSamples);
    return values;
  }();
  Period period{};
  for (Index h = 0; h < count; ++h) {
    const Index phase = key.Below(kPeriodSamples, h);
    for (Index i = 0; i < kPeriodSamples; ++i)
      period[i] += harmonics[h] * sine[((h + 1) * i + phase) % kPeriodSamples];
  }
  return period;
}

float RootMeanSquare(const std::vector<float> &samples) {
  const double sum = std::inner_product(samples.begin(), samples.end(), samples.begin(), 0.0);
  return static_cast<float>(std::sqrt(sum / static_cast<double>(samples.size()) + 1e-20));
}

}  // namespace

float Envelope::At(float time) const {
  const float edges = std::clamp(std::min(time / attack, (length - time) / release), 0.0f, 1.0f);
  const float dip = 0.5f - 0.5f * std::cos(kFullTurn * tremolo_rate * time);
  return gain * edges * std::exp(-std::min(decay * time, 30.0f)) * (1 - tremolo_depth * dip);
}

SoundCanvas::SoundCanvas(Index num_samples, int sample_rate)
    : wave_{sample_rate, Matrix(1, num_samples)}, rate_(static_cast<float>(sample_rate)) {}

Index SoundCanvas::Visible(const Envelope &envelope) const {
  const Index room = wave_.NumSamples() - std::lround(envelope.start * rate_);
  return std::max<Index>(std::min(std::lround(envelope.length * rate_), room), 0);
}

void SoundCanvas::Add(const Envelope &envelope, const std::vector<float> &source) {
  const Index first = std::lround(envelope.start * rate_);
  const float scale = 1 / RootMeanSquare(source);
  float level = 0, slope = 0;
  for (Index t = 0; t < Size(source); ++t, level += slope) {
    if (t % kControlSamples == 0)
      slope = (scale * envelope.At(static_cast<float>(t + kControlSamples) / rate_) - level) /
              kControlSamples;
    if (first + t >= 0) wave_.samples(0, first + t) += level * source[t];
  }
}

void SoundCanvas::AddTone(const Envelope &envelope, const Pitch &pitch,
                          const std::vector<float> &harmonics, RandomKey key) {
  std::vector<float> source(Visible(envelope));
  const float highest =
      pitch.hertz * std::exp2(std::max(pitch.glide, 0.0f) + pitch.arch + pitch.vibrato_depth);
  const Index count = std::min(Size(harmonics), static_cast<Index>(rate_ / 2 / highest));
  if (source.empty() || count == 0) return;
  const Period period = DrawPeriod(harmonics, count, key.With("phases"));
  float phase = 0, step = 0, drift = 0;
  for (Index t = 0; t < Size(source); ++t) {
    if (t % kControlSamples == 0) {
      const float time = static_cast<float>(t) / rate_, done = time / envelope.length;
      drift = 0.9f * drift + 1.5f * (key.Uniform(t) - 0.5f);
      const float octaves = pitch.glide * done + 4 * pitch.arch * done * (1 - done) +
                            pitch.vibrato_depth * std::sin(kFullTurn * pitch.vibrato_rate * time) +
                            pitch.jitter * drift;
      step = pitch.hertz * std::exp2(octaves) * kPeriodSamples / rate_;
    }
    const auto below = static_cast<Index>(phase);
    const float first = period[below % kPeriodSamples];
    source[t] = first + (phase - static_cast<float>(below)) *
                            (period[(below + 1) % kPeriodSamples] - first);
    phase += step;
    if (phase >= kPeriodSamples) phase -= kPeriodSamples;
  }
  Add(envelope, source);
}

void SoundCanvas::AddNoise(const Envelope &envelope, const NoiseColour &colour, RandomKey key) {
  std::vector<float> source(Visible(envelope)), band(source.size());
  if (source.empty()) return;
  // The band is a two-pole resonator.
  const float radius = std::exp(-kFullTurn / 2 * colour.band_width / rate_);
  const float feedback =
      2 * radius * std::cos(kFullTurn * std::min(colour.band_hertz / rate_, 0.48f));
  float smooth = 0, last = 0, second_last = 0;
  for (Index t = 0; t < Size(source); ++t) {
    source[t] = smooth = colour.pole * smooth + key.QuickUniform(t) - 0.5f;
    band[t] = smooth + feedback * last - radius * radius * second_last;
    second_last = last;
    last = band[t];
  }
  const float of_band = colour.band_share * RootMeanSquare(source) / RootMeanSquare(band);
  for (Index t = 0; t < Size(source); ++t)
    source[t] = (1 - colour.band_share) * source[t] + of_band * band[t];
  Add(envelope, source);
}

}  // namespace jebena
