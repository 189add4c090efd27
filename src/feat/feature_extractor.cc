#include "feat/feature_extractor.h"

#include <utility>

#include "audio/resample.h"
#include "base/parallel.h"
#include "feat/fbank_batch.h"

namespace jebena {

bool FeatureExtractor::Conforms(const Wave &wave) const {
  return wave.NumChannels() == 1 && wave.sample_rate == config_.fbank.frames.SampleRate();
}

Wave FeatureExtractor::Conform(const Wave &wave) const {
  const FbankOptions &options = config_.fbank;
  if (wave.NumChannels() != 1)
    return Conform(options.channel >= 0 ? SelectChannel(wave, options.channel) : MixChannels(wave));
  const int rate = options.frames.SampleRate();
  return options.AllowsResamplingFrom(wave.sample_rate) ? ResampleLikeKaldi(wave, rate)
                                                        : Resample(wave, rate);
}

Matrix FeatureExtractor::Compute(const Wave &wave, std::optional<RandomKey> dither) const {
  Matrix features =
      Conforms(wave) ? fbank_.Compute(wave, dither) : fbank_.Compute(Conform(wave), dither);
  if (config_.deltas.order == 0) return features;
  return AddDeltas(features, config_.deltas);
}

Tensor FeatureExtractor::Compute(const std::vector<Wave> &waves, Device &device,
                                 const std::vector<RandomKey> &dither) const {
  if (device.IsHost()) {
    std::vector<Matrix> features(waves.size());
    for (Index u = 0; u < Size(waves); ++u)
      features[u] = Compute(waves[u], dither.empty() ? std::nullopt : std::optional(dither[u]));
    return Tensor::Pack(device, features, config_.Dim());
  }
  std::vector<Wave> conformed(waves.size());
  ParallelFor(Size(waves), 1, [&](Index begin, Index end) {
    for (Index u = begin; u < end; ++u) conformed[u] = Conform(waves[u]);
  });
  Tensor features = ComputeFbankBatch(config_.fbank, conformed, dither, device);
  if (config_.deltas.order == 0) return features;
  return AddDeltas(features, config_.deltas);
}

FrameSpan FeatureExtractor::Frame(Wave wave) const {
  if (!Conforms(wave)) wave = Conform(wave);
  const Index num_frames = config_.fbank.frames.NumFrames(wave.NumSamples());
  return {std::move(wave), 0, num_frames};
}

Index FeatureExtractor::NumFrames(Index num_samples, int sample_rate) const {
  const FrameOptions &frames = config_.fbank.frames;
  return frames.NumFrames(ResampledLength(num_samples, sample_rate, frames.SampleRate()));
}

}  // namespace jebena
