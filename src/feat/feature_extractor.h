#pragma once

#include <optional>
#include <vector>

#include "feat/feature_config.h"
#include "feat/frame_stream.h"

namespace jebena {

class Device;

// The one way from audio to features, for training, decoding and the feature tools, on any device.
// It gives what `compute-fbank-feats | add-deltas` would store. Channels are mixed unless the
// configuration picks one. Other sample rates are converted: as Kaldi does if the configuration
// allows it to, and else by soxr. Thread-safe.
class FeatureExtractor {
 public:
  explicit FeatureExtractor(const FeatureConfig &config) : config_(config), fbank_(config.fbank) {}

  const FeatureConfig &Config() const { return config_; }
  // result: [frames, Config().Dim()]. Too short a clip gives no rows. Dither needs a key.
  Matrix Compute(const Wave &wave, std::optional<RandomKey> dither = std::nullopt) const;
  // The same for a batch, packed as float32 on the device, with a key for each wave or for none. A
  // GPU computes them itself, to within rounding; mixing and resampling stay on the host.
  Tensor Compute(const std::vector<Wave> &waves, Device &device,
                 const std::vector<RandomKey> &dither = {}) const;
  // All that Compute does before the filterbank.
  FrameSpan Frame(Wave wave) const;
  // The rows that Compute gives for such a wave.
  Index NumFrames(Index num_samples, int sample_rate) const;

 private:
  // Mono, at the configuration's rate.
  bool Conforms(const Wave &wave) const;
  Wave Conform(const Wave &wave) const;

  FeatureConfig config_;
  Fbank fbank_;
};

}  // namespace jebena
