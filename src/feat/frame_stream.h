#pragma once

#include <memory>
#include <vector>

#include "audio/resampler.h"
#include "audio/wave.h"
#include "feat/fbank_options.h"

namespace jebena {

// Some frames of a signal, as the samples that their features need.
struct FrameSpan {
  Wave wave;  // Mono, at the features' rate.
  Index first_frame = 0, num_frames = 0;
};

// Resamples mono audio that comes in blocks, and gives each frame once its samples are known.
class FrameStream {
 public:
  FrameStream(const FbankOptions &options, int sample_rate);

  FrameSpan Accept(const float *samples, Index count, bool is_last);

 private:
  void Conform(const float *samples, Index count, bool is_last);

  FrameOptions frames_;
  int sample_rate_;
  std::unique_ptr<Resampler> resampler_;  // None if the rate is right.
  Index num_accepted_ = 0;
  // At the features' rate, less those of the frames dropped. `next_frame_` counts from there too.
  std::vector<float> samples_;
  Index num_dropped_frames_ = 0, next_frame_ = 0;
};

}  // namespace jebena
