#pragma once

#include <vector>

#include "audio/wave.h"

namespace jebena {

// Takes the mean of channels that come in blocks. How they are divided makes no difference.
//
// A miswired cable inverts one channel's polarity, and the mean of such channels is silence. So
// each fifth of a second is judged: where the sum of the channels has under an eighth of their
// energy, those that oppose the loudest are inverted, until the plain sum is clearly the stronger
// again.
class ChannelMixer {
 public:
  // The result is mono. Unless `is_last`, the end of the wave may be held back for the next call.
  Wave Accept(const Wave &wave, bool is_last);

 private:
  // rows: the channels, of which `length` samples are a window or the last part of one.
  void MixWindow(const std::vector<const float *> &rows, Index length, Index window, float *mix);

  Matrix held_;               // [channels, less than a window].
  std::vector<float> signs_;  // Of the last window.
};

}  // namespace jebena
