#include "data/augment/splicing.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/error.h"
#include "base/option_range.h"
#include "base/option_set.h"
#include "data/augment/sound_level.h"

namespace jebena {
namespace {

// The louder of two random pieces of the clip, since clips have pauses.
const float *DrawPiece(const Wave &clip, Index length, RandomKey key) {
  const auto draw = [&](Index i) {
    return clip.samples.Data() + key.Below(clip.NumSamples() - length + 1, i);
  };
  const auto energy = [&](const float *piece) {
    return std::inner_product(piece, piece + length, piece, 0.0f);
  };
  return energy(draw(0)) >= energy(draw(1)) ? draw(0) : draw(1);
}

}  // namespace

void JoinOptions::Register(OptionSet *options) {
  options->Register("join-probability", &probability,
                    "The chance that one to three others follow an utterance of at most 4 s");
  options->Register("join-gap-seconds", &gap_seconds, "The longest pause between those");
}

void JoinOptions::Check() const {
  CheckOptionRange("join-probability", probability, 0, 1);
  CheckOptionRange("join-gap-seconds", gap_seconds, 0, 10);
}

double JoinOptions::TypicalLongest(double seconds) const {
  if (probability == 0) return seconds;
  return std::max(seconds, std::min(2 * seconds, kMaxClipSeconds) + gap_seconds);
}

void AppendAfterGap(const Wave &next, double gap_seconds, Wave *run) {
  JEBENA_CHECK(next.NumChannels() == 1 && run->NumChannels() == 1);
  JEBENA_CHECK_EQ(next.sample_rate, run->sample_rate);
  const Index begin = run->NumSamples() + std::llround(gap_seconds * run->sample_rate);
  Matrix joined(1, begin + next.NumSamples());
  std::copy_n(run->samples.Data(), run->NumSamples(), joined.Data());
  std::copy_n(next.samples.Data(), next.NumSamples(), joined.Data() + begin);
  run->samples = std::move(joined);
}

Wave Babble(const std::vector<Wave> &clips, Index num_samples, int sample_rate, RandomKey key) {
  constexpr float kShortestPiece = 0.07f, kLongestPiece = 0.35f, kFadeSeconds = 0.03f;
  constexpr float kLongestStop = 0.55f, kLongestWord = 0.8f;
  const auto rate = static_cast<float>(sample_rate);
  const Index fade = std::lround(kFadeSeconds * rate);
  // Speakers and microphones differ in level, and one stretch of speech does not.
  std::vector<Wave> sources;
  double power = 0;
  for (Wave clip : clips) {
    if (power == 0) power = Power(clip);
    if (clip.NumSamples() > 4 * fade && SetPower(power, &clip)) sources.push_back(std::move(clip));
  }
  Wave babble{sample_rate, Matrix(1, num_samples)};
  for (Index begin = 0, i = 0; begin < num_samples && !sources.empty(); ++i) {
    const RandomKey draw = key.With(i);
    const Wave &clip = sources[draw.Below(Size(sources), 0)];
    const float seconds = kShortestPiece + (kLongestPiece - kShortestPiece) * draw.Uniform(1);
    // No piece may be most of a word unless it is in the midst of much else.
    Index length = std::min({std::lround(seconds * rate), 2 * clip.NumSamples() / 3,
                             std::max(num_samples / 4, 2 * fade)});
    if (draw.Uniform(4) < 0.15f && 4 * clip.NumSamples() < num_samples &&
        clip.Seconds() < kLongestWord)
      length = clip.NumSamples();
    const float *piece = DrawPiece(clip, length, draw.With("place"));
    const bool is_backwards = draw.Uniform(2) < 0.4f;
    const float gain = 0.3f * std::pow(5.0f, draw.Uniform(3));
    for (Index t = 0; t < std::min(length, num_samples - begin); ++t) {
      const auto edge = static_cast<float>(std::min({t, length - 1 - t, fade}));
      babble.samples(0, begin + t) +=
          gain * edge / static_cast<float>(fade) * piece[is_backwards ? length - 1 - t : t];
    }
    begin += length - fade;
    if (draw.Uniform(5) < 0.25f)
      begin += std::lround(kLongestStop * rate * draw.Uniform(6) * draw.Uniform(7));
  }
  return babble;
}

}  // namespace jebena
