#pragma once

#include <utility>
#include <vector>

#include "feat/feature_config.h"
#include "feat/frame_queue.h"
#include "feat/frame_stream.h"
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

// The features of a FrameStream's spans.
class SpanFeatures {
 public:
  explicit SpanFeatures(const FeatureConfig &config)
      : fbank_(config.fbank), deltas_(config.deltas, config.fbank.Dim()) {}

  Matrix Accept(const FrameSpan &span, bool is_last) {
    return deltas_.Accept(fbank_.ComputeFrames(span.wave, span.first_frame, span.num_frames),
                          is_last);
  }

 private:
  Fbank fbank_;
  DeltaStream deltas_;
};

// As FeatureExtractor, for mono audio; but --subtract-mean is left to the caller.
class FeatureStream {
 public:
  FeatureStream(const FeatureConfig &config, int sample_rate)
      : features_(config), frames_(config.fbank, sample_rate) {}

  Matrix Accept(const float *samples, Index count, bool is_last) {
    return features_.Accept(frames_.Accept(samples, count, is_last), is_last);
  }

 private:
  SpanFeatures features_;
  FrameStream frames_;
};

}  // namespace jebena
