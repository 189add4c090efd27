#pragma once

#include <optional>

#include "base/matrix.h"
#include "feat/framing.h"
#include "feat/mel_filters.h"

namespace jebena {

// MFCC are the first coefficients of the orthonormal cosine transform of M log mel energies,
//   c(k) = sqrt((k == 0 ? 1 : 2) / M) sum_m x(m) cos(pi k (m + 1/2) / M),
// times 1 + (Q / 2) sin(pi k / Q) for a lifter Q. The frame's energy, if used, replaces c(0).
struct CepstrumOptions {
  int num_ceps = 13;
  float lifter = 22;
};

// The defaults are Kaldi's.
struct FbankOptions {
  FrameOptions frames;
  MelOptions mel;
  std::optional<CepstrumOptions> cepstra;  // Set for MFCC.
  bool use_energy = false;
  bool raw_energy = true;
  float energy_floor = 0;
  bool htk_compat = false;
  bool use_log_fbank = true;
  float log_offset = 0;
  bool use_power = true;
  bool subtract_mean = false;
  // What to do with audio that is not mono at frames.sample_frequency. Fbank's callers apply it.
  int channel = -1;
  bool allow_downsample = false;
  bool allow_upsample = false;

  static FbankOptions ForMfcc();

  void Register(OptionSet *options);
  // Throws if a value is out of range. MakeMelFilters checks those of `mel`.
  void Check() const;

  // A row of the filterbank has the mel energies and perhaps the frame's, first or last.
  Index FilterbankDim() const { return mel.num_bins + (use_energy ? 1 : 0); }
  Index FirstMelColumn() const { return use_energy && !htk_compat ? 1 : 0; }
  Index EnergyColumn() const { return htk_compat ? mel.num_bins : 0; }
  Index Dim() const { return cepstra ? cepstra->num_ceps : FilterbankDim(); }
  // [FilterbankDim(), Dim()], which turns such rows into MFCC. Empty without `cepstra`.
  Matrix CepstralTransform() const;

  bool AllowsResamplingFrom(int sample_rate) const {
    return sample_rate > frames.SampleRate() ? allow_downsample : allow_upsample;
  }
};

}  // namespace jebena
