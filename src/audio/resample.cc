#include "audio/resample.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "audio/resampler.h"
#include "base/error.h"

namespace jebena {
namespace {

template <class MakeResampler>
Matrix ResampleChannels(const Wave &wave, Index length, const MakeResampler &make) {
  Matrix result(wave.NumChannels(), length);
  std::vector<float> samples;
  samples.reserve(length + Resampler::kBlockSize);
  for (Index channel = 0; channel < wave.NumChannels(); ++channel) {
    const std::unique_ptr<Resampler> resampler = make();
    samples.clear();
    resampler->Accept(wave.samples.Row(channel), wave.NumSamples(), &samples);
    resampler->Finish(std::max<Index>(length - Size(samples), 0), &samples);
    std::copy_n(samples.begin(), length, result.Row(channel));
  }
  return result;
}

}  // namespace

Index ResampledLength(Index num_samples, int old_rate, int new_rate) {
  return DivideRoundingUp(num_samples * new_rate, old_rate);
}

Index LengthAtSpeed(Index num_samples, double speed) {
  return std::llround(static_cast<double>(num_samples) / speed);
}

Wave Resample(const Wave &wave, int sample_rate) {
  if (sample_rate == wave.sample_rate) return wave;
  const Index length = ResampledLength(wave.NumSamples(), wave.sample_rate, sample_rate);
  const double step = static_cast<double>(wave.sample_rate) / sample_rate;
  return {sample_rate, ResampleChannels(wave, length, [&] { return Resampler::Soxr(step); })};
}

void CheckSpeed(double speed) {
  if (std::isnan(speed) || speed < 0.1 || speed > 10)
    JEBENA_ERROR << "The speed factor is " << speed << ", but must be from 0.1 to 10.";
}

Wave ChangeSpeed(const Wave &wave, double speed) {
  CheckSpeed(speed);
  if (speed == 1) return wave;
  const auto make = [&] { return Resampler::Soxr(speed, Resampler::Band::kNarrow); };
  return {wave.sample_rate, ResampleChannels(wave, LengthAtSpeed(wave.NumSamples(), speed), make)};
}

Wave ResampleLikeKaldi(const Wave &wave, int sample_rate) {
  if (sample_rate == wave.sample_rate) return wave;
  const Index length = ResampledLength(wave.NumSamples(), wave.sample_rate, sample_rate);
  const auto make = [&] { return Resampler::LikeKaldi(wave.sample_rate, sample_rate); };
  return {sample_rate, ResampleChannels(wave, length, make)};
}

}  // namespace jebena
