#include "data/augment/synthetic_sound.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <vector>

#include "data/augment/reverb.h"
#include "data/augment/sound_canvas.h"
#include "data/augment/sound_level.h"

namespace jebena {
namespace {

// Draws in turn. Each is a statement or an element of a braced list, so that their order is fixed.
class Dice {
 public:
  explicit Dice(RandomKey key) : key_(key) {}

  float Between(float low, float high) { return low + (high - low) * key_.Uniform(count_++); }
  // Evenly in the logarithm.
  float Ratio(float low, float high) { return low * std::pow(high / low, Between(0, 1)); }
  bool Chance(float probability) { return Between(0, 1) < probability; }
  Index Below(Index count) { return key_.Below(count, count_++); }
  RandomKey Key() { return key_.With(count_++); }

 private:
  RandomKey key_;
  Index count_ = 0;
};

NoiseColour DrawColour(Dice &dice) {
  const float brightness = dice.Between(0, 1);
  return {0.995f - 1.5f * brightness * brightness, dice.Ratio(100, 6000), dice.Ratio(30, 2000),
          dice.Chance(0.6f) ? dice.Between(0.3f, 1) : 0};
}

// Harmonics that fall off, unevenly, with two resonances that stay where they are.
std::vector<float> DrawTimbre(Dice &dice, float hertz, Index count) {
  const float slope = dice.Between(0.3f, 2.2f), even = dice.Chance(0.2f) ? 0.05f : 1;
  const float peaks[] = {dice.Ratio(300, 1600), dice.Ratio(1000, 4000)};
  const float height = dice.Ratio(0.5f, 15);
  std::vector<float> harmonics;
  for (Index h = 1; h <= count; ++h) {
    const auto number = static_cast<float>(h);
    float gain = 1;
    for (const float peak : peaks)
      gain += height / (1 + std::pow(5 * (number * hertz / peak - 1), 2.0f));
    harmonics.push_back(gain * std::pow(number, -slope) * dice.Ratio(0.5f, 1) *
                        (h % 2 == 0 ? even : 1));
  }
  return harmonics;
}

// Mostly throughout, and otherwise swelling or cut off within the clip.
Envelope DrawLasting(Dice &dice, float seconds) {
  Envelope envelope{dice.Between(-0.5f, -0.1f), seconds + 1};
  if (dice.Chance(0.3f))
    envelope = {dice.Between(0, 0.5f) * seconds, dice.Between(0.2f, 0.9f) * seconds, 1,
                dice.Ratio(0.005f, 0.6f), dice.Ratio(0.005f, 0.6f)};
  if (dice.Chance(0.5f)) {
    envelope.tremolo_rate = dice.Ratio(0.2f, 30);
    envelope.tremolo_depth = dice.Between(0.2f, 0.95f);
  }
  return envelope;
}

void AddWind(Dice &dice, SoundCanvas *canvas) {
  for (Index layers = 1 + dice.Below(2); layers > 0; --layers) {
    const Envelope envelope = DrawLasting(dice, canvas->Seconds());
    const NoiseColour colour = DrawColour(dice);
    canvas->AddNoise(envelope, colour, dice.Key());
  }
}

void AddMotor(Dice &dice, SoundCanvas *canvas) {
  Pitch pitch{dice.Chance(0.5f) ? 50.0f : 60.0f};
  if (dice.Chance(0.7f))
    pitch = {dice.Ratio(25, 300), dice.Between(-0.8f, 0.8f), dice.Between(0, 0.5f),
             dice.Ratio(0.2f, 4), dice.Ratio(0.005f, 0.25f), dice.Ratio(0.001f, 0.04f)};
  Envelope envelope = DrawLasting(dice, canvas->Seconds());
  const std::vector<float> timbre = DrawTimbre(dice, pitch.hertz, 10 + dice.Below(60));
  canvas->AddTone(envelope, pitch, timbre, dice.Key());
  envelope.gain = dice.Ratio(0.02f, 1);
  const NoiseColour colour = DrawColour(dice);
  canvas->AddNoise(envelope, colour, dice.Key());
}

void AddBeeps(Dice &dice, SoundCanvas *canvas) {
  Pitch pitch{dice.Ratio(200, 3800)};
  const std::vector<float> timbre =
      dice.Chance(0.5f) ? std::vector{1.0f} : DrawTimbre(dice, pitch.hertz, 9);
  if (dice.Chance(0.2f)) pitch.glide = dice.Between(-1.5f, 1.5f);
  if (dice.Chance(0.2f)) {
    pitch.vibrato_rate = dice.Ratio(0.3f, 15);
    pitch.vibrato_depth = dice.Between(0.05f, 0.5f);
  }
  Envelope envelope{dice.Between(-0.05f, 0.4f) * canvas->Seconds(),
                    dice.Ratio(0.04f, 1.5f),
                    1,
                    dice.Ratio(0.0005f, 0.02f),
                    dice.Ratio(0.0005f, 0.02f),
                    dice.Chance(0.25f) ? dice.Ratio(2, 20) : 0};
  const float period = envelope.length + dice.Ratio(0.03f, 1.5f);
  const float second = dice.Chance(0.3f) ? dice.Ratio(1.02f, 2) : 0;
  const float spread = dice.Chance(0.3f) ? 1.4f : 1;
  for (; envelope.start < canvas->Seconds(); envelope.start += period) {
    Pitch beep = pitch;
    beep.hertz *= dice.Ratio(1 / spread, spread);
    canvas->AddTone(envelope, beep, timbre, dice.Key());
    beep.hertz *= second;
    if (second > 0) canvas->AddTone(envelope, beep, timbre, dice.Key());
  }
}

void AddKnocks(Dice &dice, SoundCanvas *canvas) {
  const float period = dice.Ratio(0.03f, 1.5f), decay = dice.Ratio(std::max(5.0f, 2 / period), 500);
  const float unevenness = dice.Chance(0.5f) ? 1 : 4, attack = dice.Ratio(0.0005f, 0.5f / decay);
  const NoiseColour colours[] = {DrawColour(dice), DrawColour(dice)};
  float start = dice.Between(0, std::min(period, canvas->Seconds() / 2));
  while (start < canvas->Seconds()) {
    const Envelope envelope{start,  7 / decay, dice.Ratio(1 / (unevenness * unevenness), 1),
                            attack, 0.001f,    decay};
    const NoiseColour &colour = colours[dice.Below(2)];
    canvas->AddNoise(envelope, colour, dice.Key());
    start += period * dice.Ratio(1 / unevenness, unevenness);
  }
}

// One instrument, which wanders over a major scale.
void AddMelody(Dice &dice, float tonic, float beat, SoundCanvas *canvas) {
  constexpr int kScale[] = {0, 2, 4, 5, 7, 9, 11};
  const float lowest = tonic * std::exp2(static_cast<float>(dice.Below(4)));
  const std::vector<float> timbre = DrawTimbre(dice, 2 * lowest, 3 + dice.Below(22));
  const bool is_struck = dice.Chance(0.5f);
  Envelope note{dice.Between(-beat, 0),   0,
                dice.Ratio(0.3f, 1),      is_struck ? 0.003f : dice.Ratio(0.01f, 0.15f),
                dice.Ratio(0.02f, 0.15f), is_struck ? dice.Ratio(1.5f, 12) : 0};
  Pitch pitch{0,
              0,
              0,
              dice.Between(4, 7),
              is_struck ? 0 : dice.Between(0, 0.03f),
              is_struck ? 0 : dice.Ratio(0.0005f, 0.008f)};
  const float legato = dice.Between(0.6f, 1.6f);
  const Index chord_size = dice.Chance(0.3f) ? 3 : 1;
  for (Index degree = dice.Below(10); note.start < canvas->Seconds();) {
    const float beats = static_cast<float>(1 << dice.Below(3));
    note.length = legato * beats * beat;
    for (Index i = dice.Chance(0.1f) ? chord_size : 0; i < chord_size; ++i) {
      const Index step = degree + 2 * i, semitones = 12 * (step / 7) + kScale[step % 7];
      pitch.hertz = lowest * std::exp2(static_cast<float>(semitones) / 12);
      canvas->AddTone(note, pitch, timbre, dice.Key());
    }
    note.start += beats * beat;
    degree = std::clamp<Index>(degree + dice.Below(7) - 3, 0, 11);
  }
}

void AddMusic(Dice &dice, SoundCanvas *canvas) {
  const float tonic = dice.Ratio(45, 90), beat = dice.Ratio(0.08f, 0.4f);
  for (Index players = 1 + dice.Below(4); players > 0; --players)
    AddMelody(dice, tonic, beat, canvas);
  if (dice.Chance(0.4f)) AddKnocks(dice, canvas);
}

// Barks, cries and chirps: higher than a speaking voice, and with no moving formants.
void AddCalls(Dice &dice, SoundCanvas *canvas) {
  const float hertz = dice.Chance(0.8f) ? dice.Ratio(280, 900) : dice.Ratio(900, 3000);
  const std::vector<float> timbre = DrawTimbre(dice, hertz, 16);
  const float length = dice.Ratio(0.08f, 1.2f), breath = dice.Ratio(0.03f, 2);
  const float jitter = dice.Ratio(0.002f, 0.08f);
  const NoiseColour colour{0.5f, dice.Ratio(400, 2500), dice.Ratio(150, 900), 0.85f};
  float start = dice.Between(-0.05f, 0.4f) * canvas->Seconds();
  while (start < canvas->Seconds()) {
    Envelope call{start, length * dice.Ratio(0.6f, 1.5f), dice.Ratio(0.4f, 1),
                  length * dice.Between(0.03f, 0.3f), length * dice.Between(0.1f, 0.7f)};
    const Pitch pitch{hertz * dice.Ratio(0.85f, 1.15f),
                      dice.Between(-0.5f, 0.25f),
                      dice.Between(0, 0.5f),
                      dice.Between(4, 14),
                      dice.Between(0, 0.04f),
                      jitter};
    canvas->AddTone(call, pitch, timbre, dice.Key());
    call.gain *= breath;
    canvas->AddNoise(call, colour, dice.Key());
    start += call.length + dice.Ratio(0.05f, 1.5f);
  }
}

void MixInto(Wave sound, double power, Wave *sum) {
  if (!SetPower(power, &sound)) return;
  for (Index t = 0; t < sum->NumSamples(); ++t) sum->samples(0, t) += sound.samples(0, t);
}

}  // namespace

Wave SyntheticSound(Index num_samples, int sample_rate, RandomKey key) {
  // Music is the most varied, and the most like speech.
  constexpr void (*kKinds[])(Dice &, SoundCanvas *) = {AddWind,  AddMotor, AddBeeps, AddKnocks,
                                                       AddMusic, AddMusic, AddCalls};
  Dice dice(key);
  Wave sum{sample_rate, Matrix(1, num_samples)};
  for (Index count = dice.Chance(0.25f) ? 2 : 1; count > 0; --count) {
    SoundCanvas canvas(num_samples, sample_rate);
    const Index kind = dice.Below(std::size(kKinds));
    kKinds[kind](dice, &canvas);
    MixInto(canvas.Take(), dice.Ratio(0.05f, 1), &sum);
  }
  return sum;
}

Wave SyntheticClip(Index num_samples, int sample_rate, RandomKey key) {
  Dice dice(key.With("clip"));
  Wave sound = SyntheticSound(num_samples, sample_rate, key);
  if (dice.Chance(0.3f)) {
    const float decay_seconds = dice.Ratio(0.2f, 1.5f);
    sound = Reverberate(sound, SyntheticRoom(decay_seconds, sample_rate, dice.Key()));
  }
  const double power = PowerRatio(dice.Between(-62, -12));
  Wave clip{sample_rate, Matrix(1, num_samples)};
  MixInto(std::move(sound), power, &clip);
  if (dice.Chance(0.7f)) {
    SoundCanvas hiss(num_samples, sample_rate);
    const NoiseColour colour = DrawColour(dice);
    hiss.AddNoise({-0.1f, hiss.Seconds() + 1}, colour, dice.Key());
    MixInto(hiss.Take(), power * PowerRatio(dice.Between(-55, -10)), &clip);
  }
  return clip;
}

}  // namespace jebena
