#include "feat/feature_stream.h"

#include <utility>

#include "audio/resample.h"

namespace jebena {

Matrix DeltaStream::Accept(Matrix features, bool is_last) {
  if (options_.order == 0) return features;
  const Index reach = Index{options_.order} * options_.window;
  frames_.Append(features);
  const Index end = is_last ? frames_.End() : frames_.End() - reach;
  Matrix result(std::max<Index>(end - next_frame_, 0), dim_ * options_.NumBlocks());
  if (result.NumRows() == 0) return result;
  const Matrix all = AddDeltas(frames_.Rows(frames_.Begin(), frames_.End()), options_);
  std::copy_n(all.Row(next_frame_ - frames_.Begin()), result.NumElements(), result.Data());
  next_frame_ = end;
  frames_.DropBefore(end - reach);
  return result;
}

TransformStream::TransformStream(InputTransform transform, Index dim)
    : deltas_({transform.options.delta_order}, dim), normalisation_(std::move(transform)) {
  normalisation_.options.delta_order = 0;
}

FeatureStream::FeatureStream(const FeatureConfig &config, int sample_rate)
    : frames_(config.fbank.frames),
      fbank_(config.fbank),
      fbank_dim_(config.fbank.Dim()),
      deltas_(config.deltas, fbank_dim_),
      sample_rate_(sample_rate) {
  const int rate = frames_.SampleRate();
  if (sample_rate == rate) return;
  resampler_ = config.fbank.AllowsResamplingFrom(sample_rate)
                   ? Resampler::LikeKaldi(sample_rate, rate)
                   : Resampler::Soxr(static_cast<double>(sample_rate) / rate);
}

void FeatureStream::Conform(const float *samples, Index count, bool is_last) {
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

Matrix FeatureStream::Accept(const float *samples, Index count, bool is_last) {
  Conform(samples, count, is_last);
  Index end = frames_.NumFrames(Size(samples_));
  // Only the true end of the audio may be mirrored.
  while (!is_last && end > next_frame_ &&
         frames_.FirstSample(end - 1) + frames_.Length() > Size(samples_))
    --end;
  if (end <= next_frame_) return deltas_.Accept(Matrix(0, fbank_dim_), is_last);

  Wave wave{frames_.SampleRate(), Matrix(1, Size(samples_))};
  std::copy(samples_.begin(), samples_.end(), wave.samples.Data());
  Matrix features = fbank_.ComputeFrames(wave, next_frame_, end - next_frame_);
  // Whole shifts are dropped, so that frames stay on their grid. A frame's length is kept, since a
  // mirrored end reaches back.
  const Index num_consumed =
      std::max<Index>(end - 1 - DivideRoundingUp(frames_.Length(), frames_.Shift()), 0);
  samples_.erase(samples_.begin(), samples_.begin() + num_consumed * frames_.Shift());
  num_dropped_frames_ += num_consumed;
  next_frame_ = end - num_consumed;
  return deltas_.Accept(std::move(features), is_last);
}

}  // namespace jebena
