#pragma once

#include <string>
#include <vector>

#include "base/matrix.h"
#include "feat/moments.h"

namespace jebena {

class OptionSet;

struct InputTransformOptions {
  // The kind of CMVN: none, global, utterance or speaker. per-feature is NeMo's, which also divides
  // by the utterance's own deviation.
  std::string cmvn = "none";
  bool norm_vars = true;
  int delta_order = 0;

  void Register(OptionSet *options);
  void Check() const;
  bool NeedsWholeUtterance() const { return cmvn != "none" && cmvn != "global"; }
};

// What is applied to features on their way into a model: a mean is removed, each column is divided
// by its deviation over the training data, and deltas are appended. A model file stores all three
// members.
struct InputTransform {
  InputTransformOptions options;
  std::vector<float> mean;       // [dim] with --cmvn=global, else empty.
  std::vector<float> deviation;  // [dim] if variances are normalised, else empty.

  bool NeedsSpeakerMeans() const { return options.cmvn == "speaker"; }
  bool NeedsStatistics() const;
  // `moments` are those of the training data after RemoveLocalMean.
  void SetStatistics(const Moments &moments);
  // Throws unless the members suit each other and features of this dimension.
  void Check(Index input_dim) const;

  Index OutputDim(Index input_dim) const { return input_dim * (options.delta_order + 1); }
  // The equal blocks of columns in the result, which the front end takes as image channels. The
  // first is static. `input_blocks` is FeatureConfig::NumBlocks(), or 1 if the origin is unknown.
  Index NumBlocks(Index input_blocks) const { return OutputDim(input_blocks); }

  // features: [frames, dim].  result: [frames, OutputDim(dim)].  Without `speaker_mean`, the
  // utterance is its own speaker. Thread-safe.
  Matrix Apply(Matrix features, const std::vector<float> &speaker_mean = {}) const;
  // The first step of Apply: removes the utterance's or the speaker's mean, if either is asked for.
  void RemoveLocalMean(const std::vector<float> &speaker_mean, Matrix *features) const;
};

}  // namespace jebena
