#pragma once

#include <optional>
#include <vector>

#include "audio/wave.h"
#include "base/matrix.h"
#include "base/random.h"
#include "feat/fbank_options.h"
#include "feat/power_spectrum.h"

namespace jebena {

// Log mel filterbank energies, or MFCC, on the host. Each frame is dithered, freed of DC offset,
// pre-emphasised and windowed; the mel filters then pool its power spectrum. Thread-safe, and the
// result is the same bit for bit on any number of threads.
class Fbank {
 public:
  // Throws if an option is out of range.
  explicit Fbank(const FbankOptions &options);

  // wave: mono, at the options' rate.  result: [frames, Dim()], perhaps with no rows.
  // Dither is drawn from the key, and left out if there is none.
  Matrix Compute(const Wave &wave, std::optional<RandomKey> dither = std::nullopt) const;
  // Only the frames from `first_frame` on, as many as `num_frames`, with no mean subtracted.
  Matrix ComputeFrames(const Wave &wave, Index first_frame, Index num_frames,
                       std::optional<RandomKey> dither = std::nullopt) const;

 private:
  struct Work;

  FbankOptions options_;
  std::vector<float> window_;
  std::vector<MelFilter> filters_;
  PowerSpectrum spectrum_;
  Matrix cepstral_transform_;
};

}  // namespace jebena
