#pragma once

#include <memory>
#include <vector>

#include "base/index.h"

namespace jebena {

// Converts the rate of one channel that comes in blocks. How it is divided makes no difference.
class Resampler {
 public:
  // The share of the band that passes unchanged: 91%, or 68% with a filter that costs less.
  enum class Band { kWide, kNarrow };
  // A result may take room for so many samples more than it gets.
  static constexpr Index kBlockSize = 4096;

  // With soxr, which reads `step` old samples for each new one.
  static std::unique_ptr<Resampler> Soxr(double step, Band band = Band::kWide);
  // With the filter of ResampleLikeKaldi.
  static std::unique_ptr<Resampler> LikeKaldi(int old_rate, int new_rate);
  virtual ~Resampler() = default;

  // Appends the new samples that are now known.
  virtual void Accept(const float *samples, Index count, std::vector<float> *result) = 0;
  // Appends exactly `count` more, as if silence followed.
  virtual void Finish(Index count, std::vector<float> *result) = 0;
};

}  // namespace jebena
