#include "feat/fbank_options.h"

#include <cmath>

#include "base/option_range.h"
#include "base/option_set.h"

namespace jebena {

FbankOptions FbankOptions::ForMfcc() {
  FbankOptions options;
  options.cepstra = CepstrumOptions();
  options.use_energy = true;
  return options;
}

void FbankOptions::Register(OptionSet *options) {
  frames.Register(options);
  mel.Register(options);
  options->Register("use-energy", &use_energy,
                    cepstra ? "Replace the first coefficient with the frame's log energy"
                            : "Add the frame's log energy as the first column");
  options->Register("raw-energy", &raw_energy, "Take the energy before pre-emphasis and window");
  options->Register("energy-floor", &energy_floor, "The least energy, before the logarithm");
  options->Register("htk-compat", &htk_compat,
                    cepstra ? "Put the energy, or the first coefficient times sqrt(2), last"
                            : "Put the energy in the last column");
  if (cepstra) {
    options->Register("num-ceps", &cepstra->num_ceps, "The number of coefficients, with the first");
    options->Register("cepstral-lifter", &cepstra->lifter,
                      "Scales up the higher coefficients; 0 leaves them as they are");
  } else {
    options->Register("use-log-fbank", &use_log_fbank,
                      "Take the logarithm of each filter's output");
    options->Register("log-offset", &log_offset,
                      "Above 0: added before that logarithm, in place of a floor; NeMo's is 2^-24");
    options->Register("use-power", &use_power, "Filter the power spectrum, not the magnitudes");
  }
  options->Register("subtract-mean", &subtract_mean, "Subtract each utterance's mean features");
  options->Register("channel", &channel, "The channel to use, from 0; -1 expects mono audio");
  options->Register("allow-downsample", &allow_downsample,
                    "Resample audio whose rate is above --sample-frequency");
  options->Register("allow-upsample", &allow_upsample,
                    "Resample audio whose rate is below --sample-frequency");
}

void FbankOptions::Check() const {
  frames.Check();
  CheckOptionRange("energy-floor", energy_floor, 0, 1e30);
  if (log_offset != 0) CheckOptionRange("log-offset", log_offset, 1e-30, 1e30);
  CheckOptionRange("channel", channel, -1, 1023);
  if (!cepstra) return;
  if (cepstra->num_ceps < 1 || cepstra->num_ceps > mel.num_bins)
    JEBENA_ERROR << "--num-ceps is " << cepstra->num_ceps
                 << ", but must be from 1 to --num-mel-bins, which is " << mel.num_bins << ".";
  CheckOptionRange("cepstral-lifter", cepstra->lifter, 0, 1e6);
}

Matrix FbankOptions::CepstralTransform() const {
  if (!cepstra) return {};
  Matrix transform(FilterbankDim(), Dim());
  const double lifter = cepstra->lifter;
  for (int k = 0; k < Dim(); ++k) {
    const Index column = htk_compat ? (k + Dim() - 1) % Dim() : k;
    if (k == 0 && use_energy) {
      transform(EnergyColumn(), column) = 1;
      continue;
    }
    double scale = std::sqrt((k == 0 && !htk_compat ? 1.0 : 2.0) / mel.num_bins);
    if (lifter != 0) scale *= 1 + lifter / 2 * std::sin(M_PI * k / lifter);
    for (int m = 0; m < mel.num_bins; ++m)
      transform(FirstMelColumn() + m, column) =
          static_cast<float>(scale * std::cos(M_PI * k * (m + 0.5) / mel.num_bins));
  }
  return transform;
}

}  // namespace jebena
