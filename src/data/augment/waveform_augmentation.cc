#include "data/augment/waveform_augmentation.h"

#include <fmt/format.h>

#include <utility>

#include "base/option_set.h"
#include "base/strings.h"
#include "data/augment/option_interval.h"
#include "data/augment/reverb.h"
#include "data/augment/sound_level.h"
#include "data/augment/sound_library.h"
#include "data/augment/synthetic_sound.h"

namespace jebena {

void WaveformAugmentationOptions::RegisterSources(OptionSet *options) {
  options->Register("noise", &noise,
                    "Noise and music to mix in: folders, audio files, lists or data directories, "
                    "with commas between; or the word synthetic");
  options->Register("reverb", &reverb, "Impulse responses of rooms, given as for --noise");
}

void WaveformAugmentationOptions::Register(OptionSet *options) {
  options->Register("noise-probability", &noise_probability,
                    "The chance that an utterance gets --noise");
  options->Register("noise-snr", &snr, "The lowest and highest signal-to-noise ratio, in decibels");
  options->Register("noise-clips", &noise_clips,
                    "Clips of --noise alone, with empty transcripts, as a share of the utterances");
  options->Register("synthetic-clips", &synthetic_clips,
                    "Likewise, clips of generated noise, tones, hum and music");
  options->Register("babble-clips", &babble_clips,
                    "Likewise, clips of the utterances' audio cut up into nonsense");
  options->Register("reverb-probability", &reverb_probability,
                    "The chance that an utterance gets --reverb");
  options->Register("reverb-seconds", &decay_seconds,
                    "The shortest and longest time in which a synthetic room decays by 60 dB");
  padding.Register(options);
  joining.Register(options);
}

void WaveformAugmentationOptions::Check() const {
  CheckOptionRange("noise-probability", noise_probability, 0, 1);
  CheckOptionInterval("noise-snr", snr, -30, 100);
  CheckOptionRange("noise-clips", noise_clips, 0, 1);
  CheckOptionRange("synthetic-clips", synthetic_clips, 0, 1);
  CheckOptionRange("babble-clips", babble_clips, 0, 1);
  CheckOptionRange("reverb-probability", reverb_probability, 0, 1);
  CheckOptionInterval("reverb-seconds", decay_seconds, 0.05, 10);
  padding.Check();
  joining.Check();
}

const char *WaveformAugmentationOptions::OptionThatNeedsAudio() const {
  if (!noise.empty()) return "--noise";
  if (!reverb.empty()) return "--reverb";
  if (padding.seconds > 0) return "--pad-seconds";
  if (joining.probability > 0) return "--join-probability";
  return babble_clips > 0 ? "--babble-clips" : nullptr;
}

void WaveformAugmentationOptions::CheckSuitsStoredFeatures(const std::string &path) const {
  const char *option = OptionThatNeedsAudio();
  if (option == nullptr) return;
  JEBENA_ERROR << option << " needs audio, but the features of " << path
               << " would be read from its feats.scp. Give --features=audio.";
}

WaveformAugmenter::WaveformAugmenter(WaveformAugmentationOptions options, Index cache_bytes)
    : options_(std::move(options)) {
  options_.Check();
  if (!options_.noise.empty() && options_.noise != WaveformAugmentationOptions::kSynthetic)
    noises_ = std::make_unique<SoundLibrary>("noise", options_.noise, cache_bytes);
  if (!options_.reverb.empty() && options_.reverb != WaveformAugmentationOptions::kSynthetic)
    rooms_ = std::make_unique<SoundLibrary>("reverb", options_.reverb, cache_bytes);
}

WaveformAugmenter::~WaveformAugmenter() = default;

std::function<Wave(Wave)> WaveformAugmenter::DrawDistortion(RandomKey key) const {
  const bool has_room = !options_.reverb.empty() && key.Uniform(0) < options_.reverb_probability;
  const bool has_noise = !options_.noise.empty() && key.Uniform(1) < options_.noise_probability;
  const bool has_pauses = options_.padding.IsDrawn(key.With("has pauses"));
  if (!has_room && !has_noise && !has_pauses) return nullptr;
  return [this, key, has_room, has_noise, has_pauses](Wave speech) {
    if (has_pauses) speech = Pad(speech, options_.padding, key.With("pauses"));
    if (has_room) speech = AddRoom(speech, key.With("room"));
    if (has_noise) AddNoise(key.With("noise"), &speech);
    return speech;
  };
}

AddedPauses WaveformAugmenter::PausesOfDistortion(RandomKey key) const {
  if (!options_.padding.IsDrawn(key.With("has pauses"))) return {};
  return AddedPauses::Draw(options_.padding, key.With("pauses"));
}

Wave WaveformAugmenter::AddRoom(const Wave &speech, RandomKey key) const {
  constexpr double kMaxResponseSeconds = 3;
  const std::optional<Wave> response =
      rooms_ != nullptr ? rooms_->DrawStart(kMaxResponseSeconds, speech.sample_rate, key)
                        : SyntheticRoom(DrawWithin(options_.decay_seconds, key.With("decay")),
                                        speech.sample_rate, key);
  return response ? Reverberate(speech, *response) : speech;
}

void WaveformAugmenter::AddNoise(RandomKey key, Wave *speech) const {
  const double power = Power(*speech) / PowerRatio(DrawWithin(options_.snr, key.With("snr")));
  const std::optional<Wave> noise =
      DrawNoise(speech->NumSamples(), speech->sample_rate, power, key);
  if (!noise) return;
  for (Index t = 0; t < speech->NumSamples(); ++t) speech->samples(0, t) += noise->samples(0, t);
}

// Collections pad their short sounds with digital silence, so a draw may need repeating.
std::optional<Wave> WaveformAugmenter::DrawNoise(Index num_samples, int sample_rate, double power,
                                                 RandomKey key) const {
  constexpr Index kMaxDraws = 8;
  for (Index draw = 0; draw < kMaxDraws; ++draw) {
    std::optional<Wave> noise = noises_ != nullptr
                                    ? noises_->DrawStretch(num_samples, sample_rate, key.With(draw))
                                    : SyntheticSound(num_samples, sample_rate, key.With(draw));
    if (noise && SetPower(power, &*noise)) return noise;
  }
  return std::nullopt;
}

Wave WaveformAugmenter::DrawNoiseClip(Index num_samples, int sample_rate, RandomKey key) const {
  JEBENA_CHECK(!options_.noise.empty());
  const double power = PowerRatio(DrawWithin({-65, -15}, key.With("level")));
  return DrawNoise(num_samples, sample_rate, power, key)
      .value_or(Wave{sample_rate, Matrix(1, num_samples)});
}

std::string WaveformAugmenter::Fingerprint() const {
  std::vector<std::string> parts;
  if (!options_.noise.empty())
    parts.push_back(noises_ != nullptr ? "--noise with the hash " + std::to_string(noises_->Hash())
                                       : "synthetic noise");
  if (!options_.reverb.empty())
    parts.push_back(rooms_ != nullptr ? "--reverb with the hash " + std::to_string(rooms_->Hash())
                                      : "synthetic rooms");
  return Join(parts, " and ");
}

std::string WaveformAugmenter::Summary() const {
  std::vector<std::string> parts;
  if (options_.padding.seconds > 0)
    parts.push_back(fmt::format("{:.3g}% of the utterances get pauses of up to {:.3g} s",
                                100 * options_.padding.probability, options_.padding.seconds));
  if (!options_.reverb.empty())
    parts.push_back(
        fmt::format("{:.3g}% of the utterances get ", 100 * options_.reverb_probability) +
        (rooms_ != nullptr ? "a room from " + rooms_->Summary() : "a synthetic room"));
  if (!options_.noise.empty())
    parts.push_back(
        fmt::format("{:.3g}% of the utterances get ", 100 * options_.noise_probability) +
        (noises_ != nullptr ? "noise from " + noises_->Summary() : "synthetic noise"));
  if (options_.joining.probability > 0)
    parts.push_back(fmt::format("{:.3g}% of the short utterances are followed by others",
                                100 * options_.joining.probability));
  return Join(parts, ", and ");
}

}  // namespace jebena
