#include "data/augment/volume.h"

#include <cmath>
#include <limits>

#include "base/option_set.h"
#include "data/augment/option_interval.h"

namespace jebena {

void VolumeOptions::Register(OptionSet *options) {
  options->Register("volume-probability", &probability,
                    "The chance that an utterance is made louder or quieter");
  options->Register("volume-db", &decibels, "The lowest and the highest gain, in decibels");
}

void VolumeOptions::Check() const {
  CheckOptionRange("volume-probability", probability, 0, 1);
  CheckOptionInterval("volume-db", decibels, -60, 60);
}

float VolumeOptions::Draw(RandomKey key) const {
  return key.Uniform(0) < probability ? DrawWithin(decibels, key.With("gain")) : 0;
}

VolumeChange::VolumeChange(const FeatureConfig &config, float decibels)
    : scales_(config.Dim(), 1),
      shifts_(config.Dim()),
      floors_(config.Dim(), std::numeric_limits<float>::lowest()) {
  const FbankOptions &fbank = config.fbank;
  const float log_power = decibels * std::log(10.0f) / 10;
  const float log_mel = fbank.use_power ? log_power : log_power / 2;
  const auto is_energy = [&](Index column) {
    return fbank.use_energy && column == fbank.EnergyColumn();
  };
  if (fbank.cepstra) {
    const Matrix transform = fbank.CepstralTransform();
    for (Index m = 0; m < transform.NumRows() && !fbank.subtract_mean; ++m) {
      for (Index k = 0; k < transform.NumCols(); ++k)
        shifts_[k] += (is_energy(m) ? log_power : log_mel) * transform(m, k);
    }
    return;
  }
  for (Index c = 0; c < config.Dim(); ++c) {
    if (!fbank.use_log_fbank && !is_energy(c % fbank.Dim())) {
      scales_[c] = std::exp(log_mel);
    } else if (c < fbank.Dim() && !fbank.subtract_mean) {
      shifts_[c] = is_energy(c) ? log_power : log_mel;
      floors_[c] = is_energy(c) ? FlooredLog(fbank.energy_floor) : MelLog(0, fbank.log_offset);
    }
  }
}

void VolumeChange::Apply(float *frame) const {
  const Index dim = Size(shifts_);
  const float *scales = scales_.data(), *shifts = shifts_.data(), *floors = floors_.data();
#pragma omp simd
  for (Index c = 0; c < dim; ++c)
    frame[c] = Column{scales[c], shifts[c], floors[c]}.Apply(frame[c]);
}

}  // namespace jebena
