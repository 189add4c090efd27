#pragma once

#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "data/feature_source.h"
#include "feat/input_transform.h"

namespace jebena {

// A data directory's features as a model takes them: after its InputTransform. Thread-safe.
// With --cmvn=speaker, construction reads every utterance once, unless the features are stored and
// cmvn.scp has their speaker. Statistics leave out utterances that cannot be read; Read reports
// those.
class ModelInput {
 public:
  // With a model's transform. Throws if its statistics have another dimension than the features.
  ModelInput(FeatureSource source, InputTransform transform);
  // For training data: estimates the transform from utterances that their ids alone choose: at
  // most kMaxSample, and no more once they have kEnoughFrames.
  ModelInput(FeatureSource source, const InputTransformOptions &options);
  static constexpr Index kMaxSample = 2000, kEnoughFrames = 600000;

  const FeatureSource &Source() const { return source_; }
  const InputTransform &Transform() const { return transform_; }
  Index Dim() const { return transform_.OutputDim(source_.Dim()); }
  Index NumBlocks() const { return transform_.NumBlocks(source_.NumBlocks()); }

  // result: [frames, Dim()]. Throws as FeatureSource::Read does.
  Matrix Read(Index utterance) const { return Read(utterance, {}, 0); }
  // The same, as if the utterance and its speaker were `decibels` louder, which needs features of
  // known origin.
  Matrix Read(Index utterance, const Playback &playback, float decibels) const;
  // Empty unless the transform needs it.
  const std::vector<float> &SpeakerMean(Index utterance) const;
  // Of other audio, as its own speaker. The source must have a Config.
  Matrix Compute(Wave wave) const { return transform_.Apply(source_.Compute(std::move(wave))); }

 private:
  void ReadSpeakerMeans();
  void ComputeSpeakerMeans();
  void EstimateStatistics();

  FeatureSource source_;
  InputTransform transform_;
  std::unordered_map<std::string, std::vector<float>> speaker_means_;
};

}  // namespace jebena
