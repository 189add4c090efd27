#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "base/index.h"

namespace jebena {

class OptionSet;

// How a signal is cut into overlapping frames and prepared for the Fourier transform.
struct FrameOptions {
  float sample_frequency = 16000;
  float sample_scale = 32768;
  float frame_length = 25;  // Milliseconds.
  float frame_shift = 10;   // Milliseconds.
  bool snip_edges = true;
  bool center_frames = false;  // As in NeMo. It overrides snip_edges.
  float dither = 1;
  bool remove_dc_offset = true;
  float preemphasis_coefficient = 0.97f;
  std::string window_type = "povey";
  float blackman_coeff = 0.42f;
  bool round_to_power_of_two = true;

  void Register(OptionSet *options);
  // Throws if a value is out of range. The functions below assume that none is.
  void Check() const;

  int SampleRate() const { return static_cast<int>(sample_frequency); }
  // These three count samples.
  Index Length() const;
  Index Shift() const;
  Index PaddedLength() const;

  Index NumFrames(Index num_samples) const;
  // Centred or unsnipped frames may reach past either end; see PaddedSample.
  Index FirstSample(Index frame) const;
  std::vector<float> Window() const;
};

// Maps any index into 0..length-1, by reflecting the signal at both ends.
JEBENA_INLINE Index MirroredIndex(Index i, Index length) {
  const Index folded = (i < 0 ? -i - 1 : i) % (2 * length);
  return folded < length ? folded : 2 * length - 1 - folded;
}

// Sample i of a signal of `length` samples, which may lie outside it. For centred frames it is what
// pre-emphasis turns into zero, since NeMo pads after that step. Otherwise the signal is mirrored.
JEBENA_INLINE float PaddedSample(const float *signal, Index length, Index i, bool is_centred,
                                 float preemphasis) {
  if (!is_centred) return signal[MirroredIndex(i, length)];
  if (i < length) return i < 0 ? 0 : signal[i];
  return signal[length - 1] * powf(preemphasis, static_cast<float>(i - length + 1));
}

}  // namespace jebena
