#include "data/augment/padding.h"

#include <algorithm>

#include "base/option_set.h"
#include "data/augment/option_interval.h"
#include "data/augment/sound_level.h"

namespace jebena {
namespace {

// White noise through a one-pole filter, which gives anything from a slightly bright hiss to a
// rumble.
Wave Hiss(Index num_samples, int sample_rate, RandomKey key) {
  const float draw = key.With("pole").Uniform(0), pole = 0.99f - 1.3f * draw * draw;
  Wave hiss{sample_rate, Matrix(1, num_samples)};
  float sample = 0;
  for (Index t = 0; t < num_samples; ++t)
    hiss.samples(0, t) = sample = pole * sample + key.Uniform(t) - 0.5f;
  return hiss;
}

}  // namespace

void PaddingOptions::Register(OptionSet *options) {
  options->Register("pad-seconds", &seconds,
                    "Add a pause of up to this length at each end of an utterance; 0 for none");
  options->Register("pad-probability", &probability, "The chance that an utterance gets pauses");
  options->Register(
      "pad-snr", &snr,
      "The least and the most decibels by which a padded utterance is above its hiss");
}

void PaddingOptions::Check() const {
  CheckOptionRange("pad-seconds", seconds, 0, 10);
  CheckOptionRange("pad-probability", probability, 0, 1);
  CheckOptionInterval("pad-snr", snr, -30, 100);
}

AddedPauses AddedPauses::Draw(const PaddingOptions &options, RandomKey key) {
  // Short pauses are the commoner, and cost less.
  const auto draw_pause = [&](const char *side) {
    const double draw = key.With(side).Uniform(0);
    return draw * draw * options.seconds;
  };
  return {draw_pause("before"), draw_pause("after")};
}

Wave Pad(const Wave &speech, const PaddingOptions &options, RandomKey key) {
  JEBENA_CHECK(speech.NumChannels() == 1);
  const AddedPauses pauses = AddedPauses::Draw(options, key);
  const auto before = static_cast<Index>(pauses.before * speech.sample_rate),
             after = static_cast<Index>(pauses.after * speech.sample_rate);
  const Index length = speech.NumSamples();
  Wave result = Hiss(before + length + after, speech.sample_rate, key.With("hiss"));
  SetPower(Power(speech) / PowerRatio(DrawWithin(options.snr, key.With("snr"))), &result);
  for (Index t = 0; t < length; ++t) result.samples(0, before + t) += speech.samples(0, t);
  return result;
}

}  // namespace jebena
