#include "feat/power_spectrum.h"

#include <cmath>
#include <unsupported/Eigen/FFT>

#include "base/error.h"

namespace jebena {

PowerSpectrum::PowerSpectrum(Index length) : length_(length) {
  JEBENA_CHECK(length >= 2);
  if ((length & (length - 1)) != 0) return;
  const Index half = length / 2;
  for (Index k = 0; k < length; ++k)
    roots_.emplace_back(
        std::polar(1.0, -M_PI * static_cast<double>(k) / static_cast<double>(half)));
  bit_reversed_.resize(half);
  for (Index k = 0; k < half; ++k) bit_reversed_[k] = bit_reversed_[k / 2] / 2 + k % 2 * (half / 2);
}

void PowerSpectrum::ComputeAnyLength(const float *signal, Index num_lanes, float *power) const {
  thread_local Eigen::FFT<float> fft;  // It keeps its plans, and scratch space.
  std::vector<std::complex<float>> input(length_), output(length_);
  for (Index lane = 0; lane < num_lanes; ++lane) {
    for (Index i = 0; i < length_; ++i) input[i] = {signal[i * num_lanes + lane], 0};
    fft.fwd(output, input);
    for (Index k = 0; k < length_ / 2; ++k) power[k * num_lanes + lane] = std::norm(output[k]);
  }
}

}  // namespace jebena
