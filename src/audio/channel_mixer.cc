#include "audio/channel_mixer.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace jebena {
namespace {

using ChannelRows = std::vector<const float *>;

// The means are removed, since a DC offset is not heard.
double Covariance(const float *a, const float *b, Index length) {
  double sum_a = 0, sum_b = 0, sum_ab = 0;
#pragma omp simd reduction(+ : sum_a, sum_b, sum_ab)
  for (Index t = 0; t < length; ++t) {
    sum_a += a[t];
    sum_b += b[t];
    sum_ab += static_cast<double>(a[t]) * b[t];
  }
  return sum_ab - sum_a * sum_b / length;
}

void SignedMean(const ChannelRows &rows, const std::vector<float> &signs, Index length,
                float *mean) {
  std::fill_n(mean, length, 0.f);
  for (Index channel = 0; channel < Size(rows); ++channel) {
    const float divisor = signs[channel] * static_cast<float>(rows.size());
    const float *row = rows[channel];
#pragma omp simd
    for (Index t = 0; t < length; ++t) mean[t] += row[t] / divisor;
  }
}

// The energy of the sum of the channels, each times its sign.
double EnergyOfSum(const ChannelRows &rows, const std::vector<float> &signs, Index length) {
  std::vector<float> mean(length);
  SignedMean(rows, signs, length, mean.data());
  return Covariance(mean.data(), mean.data(), length) * Size(rows) * Size(rows);
}

std::vector<float> ChooseSigns(const ChannelRows &rows, Index length, std::vector<float> signs) {
  // For two channels of equal level, this needs a correlation below -7/8.
  constexpr double kCancelled = 1.0 / 8, kClearlyStronger = 2;
  // Below the noise floor of 24-bit audio, the energies are only rounding errors.
  constexpr double kLeastPower = 1e-14;
  std::vector<double> energies;
  energies.reserve(rows.size());
  for (const float *row : rows) energies.push_back(Covariance(row, row, length));
  const double total = std::accumulate(energies.begin(), energies.end(), 0.0);
  if (total <= kLeastPower * length) return signs;

  std::vector<float> plain(rows.size(), 1);
  double energy = EnergyOfSum(rows, signs, length);
  if (signs != plain) {
    const double plain_energy = EnergyOfSum(rows, plain, length);
    if (plain_energy > kClearlyStronger * energy) signs = std::move(plain), energy = plain_energy;
  }
  if (energy >= kCancelled * total) return signs;

  const float *loudest =
      rows[std::max_element(energies.begin(), energies.end()) - energies.begin()];
  const auto opposes = [&](Index channel) {
    return Covariance(rows[channel], loudest, length) < 0;
  };
  const bool first_opposes = opposes(0);  // The first channel keeps its sign.
  for (Index channel = 0; channel < Size(rows); ++channel)
    signs[channel] = opposes(channel) == first_opposes ? 1 : -1;
  return signs;
}

}  // namespace

Wave ChannelMixer::Accept(const Wave &wave, bool is_last) {
  const Index num_channels = wave.NumChannels(), num_held = held_.NumCols();
  if (num_channels == 1) return wave;
  Matrix joined(num_channels, num_held > 0 ? num_held + wave.NumSamples() : 0);
  for (Index channel = 0; num_held > 0 && channel < num_channels; ++channel) {
    std::copy_n(held_.Row(channel), num_held, joined.Row(channel));
    std::copy_n(wave.samples.Row(channel), wave.NumSamples(), joined.Row(channel) + num_held);
  }
  const Matrix &samples = num_held > 0 ? joined : wave.samples;

  const Index window = std::max(wave.sample_rate / 5, 1), total = samples.NumCols();
  Wave mix{wave.sample_rate, Matrix(1, is_last ? total : total / window * window)};
  ChannelRows rows(num_channels);
  for (Index begin = 0; begin < mix.NumSamples(); begin += window) {
    for (Index channel = 0; channel < num_channels; ++channel)
      rows[channel] = samples.Row(channel) + begin;
    MixWindow(rows, std::min(window, total - begin), window, mix.samples.Data() + begin);
  }
  held_ = Matrix(num_channels, total - mix.NumSamples());
  for (Index channel = 0; channel < num_channels; ++channel)
    std::copy_n(samples.Row(channel) + mix.NumSamples(), held_.NumCols(), held_.Row(channel));
  return mix;
}

void ChannelMixer::MixWindow(const ChannelRows &rows, Index length, Index window, float *mix) {
  const bool is_first = signs_.empty();
  if (is_first) signs_.assign(rows.size(), 1);
  const std::vector<float> before = signs_;
  // A short last window gives no reliable estimate, so it keeps the signs.
  if (is_first || length >= window / 2) signs_ = ChooseSigns(rows, length, before);
  SignedMean(rows, signs_, length, mix);
  if (is_first || signs_ == before) return;
  // The signs are cross-faded, since a sudden change would click.
  std::vector<float> faded(std::min(length, window / 40));
  SignedMean(rows, before, Size(faded), faded.data());
  for (Index t = 0; t < Size(faded); ++t)
    mix[t] = faded[t] + (mix[t] - faded[t]) * static_cast<float>(t) / Size(faded);
}

}  // namespace jebena
