#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "base/matrix.h"
#include "data/dir/data_dir.h"
#include "feat/feature_extractor.h"

namespace jebena {

class Recordings;

// For messages.
std::string SettingsOnOneLine(const FeatureConfig &config);

// Throws, naming `location`, at a value that is not finite, or so huge that it would swamp the
// statistics of a corpus and overflow its batch's gradient.
void CheckFinite(const Matrix &features, const std::string &location);

// What is done to an utterance's audio before its features are computed.
struct Playback {
  double speed = 1;
  // Takes mono audio at no more than the features' rate, and keeps its rate.
  std::function<Wave(Wave)> distort{};
};

// The features of a data directory's utterances, stored or computed from audio. Thread-safe.
// Utterances are numbered as in Dir().utterances. A fault in one throws an Error that names it, and
// leaves the others readable; a fault of the machine is a MachineError. A `speed` other than 1, or
// a distortion, needs audio.
class FeatureSource {
 public:
  // `config` is what the features should be: a model's, or that of --feature-config. It is an error
  // if stored features have a feats.conf that differs. Without it, feats.conf applies; failing
  // that, audio gets FeatureConfig::ForTraining() and stored features are of unknown origin.
  explicit FeatureSource(DataDir dir, const std::optional<FeatureConfig> &config = std::nullopt);
  FeatureSource(FeatureSource &&) noexcept;
  FeatureSource &operator=(FeatureSource &&) noexcept;
  ~FeatureSource();

  const DataDir &Dir() const { return dir_; }
  Index NumUtterances() const { return Size(dir_.utterances); }
  bool FromAudio() const { return !dir_.stored_features; }
  // Empty for stored features of unknown origin, which count as one block at 100 frames a second.
  const std::optional<FeatureConfig> &Config() const { return config_; }
  Index Dim() const { return dim_; }
  Index NumBlocks() const { return config_ ? config_->NumBlocks() : 1; }
  double FramesPerSecond() const { return config_ ? config_->FramesPerSecond() : 100; }

  // From headers where possible, so Read may give fewer rows if a compressed recording is cut off.
  Index NumFrames(Index utterance, double speed = 1) const;
  // result: [frames, Dim()], all finite, perhaps with no rows.
  Matrix Read(Index utterance, double speed = 1) const { return Read(utterance, Playback{speed}); }
  Matrix Read(Index utterance, const Playback &playback) const;
  // As Playback::distort gets it. It needs audio.
  Wave ReadAudio(Index utterance, double speed) const;
  // The features of other audio, computed as the directory's are. It needs a Config.
  Matrix Compute(Wave wave, const Playback &playback = {}) const;
  // These stop before the filterbank, which a GPU is to compute. They need audio.
  FrameSpan ReadFrames(Index utterance, const Playback &playback) const;
  FrameSpan Frame(Wave wave) const { return extractor_.value().Frame(std::move(wave)); }

 private:
  Wave Play(Wave wave, const Playback &playback) const;
  Index FindStoredDim() const;
  void CheckDim(Index dim, const std::string &location) const;

  DataDir dir_;
  std::optional<FeatureConfig> config_;
  Index dim_ = 0;
  std::optional<FeatureExtractor> extractor_;
  std::unique_ptr<Recordings> recordings_;
};

}  // namespace jebena
