#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "audio/wave.h"
#include "base/random.h"
#include "data/augment/padding.h"
#include "data/augment/splicing.h"

namespace jebena {

class OptionSet;
class SoundLibrary;

// Waveform augmentation: additive noise, reverberation, pauses, runs, and clips with no words.
struct WaveformAugmentationOptions {
  static constexpr char kSynthetic[] = "synthetic";

  std::string noise, reverb;  // Sources for a SoundLibrary; or kSynthetic.
  float noise_probability = 0.5f;
  std::vector<float> snr{10, 20};  // Decibels.
  // Clips with no words, for each utterance.
  float noise_clips = 0.02f, synthetic_clips = 0, babble_clips = 0;
  float reverb_probability = 0.3f;
  std::vector<float> decay_seconds{0.2f, 0.8f};
  PaddingOptions padding;
  JoinOptions joining;

  // The files may move between a run and its resumption, so they are registered apart.
  void RegisterSources(OptionSet *options);
  void Register(OptionSet *options);
  void Check() const;
  // The name of an option that is set and needs the utterances' audio, or null.
  const char *OptionThatNeedsAudio() const;
  // Throws if they need audio, which the data directory `path` would not be read as.
  void CheckSuitsStoredFeatures(const std::string &path) const;
};

// Applies those options to audio. Each result is a pure function of the key. Thread-safe.
class WaveformAugmenter {
 public:
  // Throws if a source is unusable. Decoded recordings take up to `cache_bytes` of disk.
  WaveformAugmenter(WaveformAugmentationOptions options, Index cache_bytes);
  ~WaveformAugmenter();

  // What happens to one utterance, as Playback::distort: perhaps padding, reverberation, and then
  // noise. Null if nothing does.
  std::function<Wave(Wave)> DrawDistortion(RandomKey key) const;
  // The pauses that it adds.
  AddedPauses PausesOfDistortion(RandomKey key) const;
  // Noise alone, from barely audible to as loud as speech. There must be noise.
  Wave DrawNoiseClip(Index num_samples, int sample_rate, RandomKey key) const;

  // Of the recordings; empty if there are none.
  std::string Fingerprint() const;
  // For the log; empty if nothing is asked for.
  std::string Summary() const;

 private:
  Wave AddRoom(const Wave &speech, RandomKey key) const;
  void AddNoise(RandomKey key, Wave *speech) const;
  std::optional<Wave> DrawNoise(Index num_samples, int sample_rate, double power,
                                RandomKey key) const;

  WaveformAugmentationOptions options_;
  std::unique_ptr<const SoundLibrary> noises_, rooms_;
};

}  // namespace jebena
