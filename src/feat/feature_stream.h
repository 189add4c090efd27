#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "audio/resampler.h"
#include "feat/feature_config.h"
#include "feat/frame_queue.h"
#include "feat/input_transform.h"

// Features of audio that comes in blocks, in constant memory. Each call returns the rows that have
// become known; `is_last` flushes the rest. Together they equal those of the whole, to the bit.

namespace jebena {

class DeltaStream {
 public:
  DeltaStream(const DeltaOptions &options, Index dim)
      : options_(options), frames_(dim), dim_(dim) {}

  Matrix Accept(Matrix features, bool is_last);

 private:
  DeltaOptions options_;
  FrameQueue frames_;
  Index dim_, next_frame_ = 0;
};

// As InputTransform::Apply, for one that needs no whole utterance.
class TransformStream {
 public:
  TransformStream(InputTransform transform, Index dim);

  Matrix Accept(Matrix features, bool is_last) {
    return deltas_.Accept(normalisation_.Apply(std::move(features)), is_last);
  }

 private:
  DeltaStream deltas_;
  InputTransform normalisation_;  // The transform without deltas.
};

// As FeatureExtractor, for mono audio; but --subtract-mean is left to the caller.
class FeatureStream {
 public:
  FeatureStream(const FeatureConfig &config, int sample_rate);

  Matrix Accept(const float *samples, Index count, bool is_last);

 private:
  void Conform(const float *samples, Index count, bool is_last);

  FrameOptions frames_;
  Fbank fbank_;
  Index fbank_dim_;
  DeltaStream deltas_;
  int sample_rate_;
  std::unique_ptr<Resampler> resampler_;  // None if the rate is right.
  Index num_accepted_ = 0;
  // At the features' rate, less those of the frames dropped. `next_frame_` counts from there too.
  std::vector<float> samples_;
  Index num_dropped_frames_ = 0, next_frame_ = 0;
};

}  // namespace jebena
