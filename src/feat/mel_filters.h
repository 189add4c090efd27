#pragma once

#include <cmath>
#include <vector>

#include "feat/framing.h"

namespace jebena {

enum class MelScale { kKaldi, kSlaney };

struct MelOptions {
  int num_bins = 23;
  MelScale scale = MelScale::kKaldi;
  float low_freq = 20;
  float high_freq = 0;  // If not positive, an offset from the Nyquist frequency.
  float vtln_warp = 1;
  float vtln_low = 100;
  float vtln_high = -500;  // If negative, an offset from the Nyquist frequency.
  bool debug = false;

  void Register(OptionSet *options);
};

// The non-zero weights of one filter, for the bins of the spectrum from `first_bin` on.
struct MelFilter {
  Index first_bin = 0;
  std::vector<float> weights;
};

// Kaldi's are triangles of height 1 that are linear, and evenly spaced, in mel(f) = 1127 ln(1 + f /
// 700). Slaney's have an area of 1 and are linear in Hz; their scale is linear up to 1 kHz, and
// logarithmic above.
// Throws if the options do not suit the sample rate.
std::vector<MelFilter> MakeMelFilters(const MelOptions &options, const FrameOptions &frames);

// Warns if some filters lie between two bins of the spectrum, and so give constant features.
void WarnOfEmptyFilters(MelOptions options, const FrameOptions &frames);

// An energy is raised to float32's epsilon before its logarithm is taken.
JEBENA_INLINE float Floored(float energy) { return energy < 0x1p-23f ? 0x1p-23f : energy; }
JEBENA_INLINE float FlooredLog(float energy) { return logf(Floored(energy)); }
// With FbankOptions::log_offset.
JEBENA_INLINE float MelLog(float energy, float offset) {
  return offset > 0 ? logf(energy + offset) : FlooredLog(energy);
}

}  // namespace jebena
