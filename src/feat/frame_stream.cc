#include "feat/frame_stream.h"

#include <algorithm>

#include "audio/resample.h"

namespace jebena {

FrameStream::FrameStream(const FbankOptions &options, int sample_rate)
    : frames_(options.frames), sample_rate_(sample_rate) {
  const int rate = frames_.SampleRate();
  if (sample_rate == rate) return;
  resampler_ = options.AllowsResamplingFrom(sample_rate)
                   ? Resampler::LikeKaldi(sample_rate, rate)
                   : Resampler::Soxr(static_cast<double>(sample_rate) / rate);
}

void FrameStream::Conform(const float *samples, Index count, bool is_last) {
  if (!resampler_) {
    samples_.insert(samples_.end(), samples, samples + count);
    return;
  }
  num_accepted_ += count;
  resampler_->Accept(samples, count, &samples_);
  if (!is_last) return;
  const Index length = ResampledLength(num_accepted_, sample_rate_, frames_.SampleRate()) -
                       num_dropped_frames_ * frames_.Shift();
  resampler_->Finish(std::max<Index>(length - Size(samples_), 0), &samples_);
}

FrameSpan FrameStream::Accept(const float *samples, Index count, bool is_last) {
  Conform(samples, count, is_last);
  Index end = frames_.NumFrames(Size(samples_));
  // Only the true end of the audio may be mirrored.
  while (!is_last && end > next_frame_ &&
         frames_.FirstSample(end - 1) + frames_.Length() > Size(samples_))
    --end;
  if (end <= next_frame_) return {{frames_.SampleRate(), Matrix(1, 0)}};

  FrameSpan span{{frames_.SampleRate(), Matrix(1, Size(samples_))}, next_frame_, end - next_frame_};
  std::copy(samples_.begin(), samples_.end(), span.wave.samples.Data());
  // Whole shifts are dropped, so that frames stay on their grid. A frame's length is kept, since a
  // mirrored end reaches back.
  const Index num_consumed =
      std::max<Index>(end - 1 - DivideRoundingUp(frames_.Length(), frames_.Shift()), 0);
  samples_.erase(samples_.begin(), samples_.begin() + num_consumed * frames_.Shift());
  num_dropped_frames_ += num_consumed;
  next_frame_ = end - num_consumed;
  return span;
}

}  // namespace jebena
