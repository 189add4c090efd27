#include "data/augment/sound_level.h"

#include <numeric>
#include <vector>

namespace jebena {

double Power(const Wave &wave) {
  const std::vector<float> &samples = wave.samples.Values();
  if (samples.empty()) return 0;
  const auto count = static_cast<double>(samples.size());
  const double mean = std::accumulate(samples.begin(), samples.end(), 0.0) / count;
  double sum = 0;
  for (const float sample : samples) sum += (sample - mean) * (sample - mean);
  return sum / count;
}

bool SetPower(double power, Wave *wave) {
  constexpr double kSilence = 1e-14;  // Below the resolution of 24-bit audio.
  const double old_power = Power(*wave);
  if (!(old_power > kSilence)) return false;
  const auto gain = static_cast<float>(std::sqrt(power / old_power));
  for (Index t = 0; t < wave->NumSamples(); ++t) wave->samples(0, t) *= gain;
  return true;
}

}  // namespace jebena
