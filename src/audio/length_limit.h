#pragma once

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/index.h"
#include "base/strings.h"

namespace jebena {

// Its message is a clause to follow "Cannot read audio from NAME: ".
class TooLong : public Error {
 public:
  using Error::Error;
};

// How long a recording of some size may last. Silence compresses so well that a tiny file could
// otherwise take days of work, or all memory. Sound takes at least 250 bytes a second in any codec.
class LengthLimit {
 public:
  // What a file of any size may last.
  static constexpr double kSecondsForAnySize = 6 * 3600;

  LengthLimit(Index num_bytes, int sample_rate, Index num_channels,
              double min_seconds = kSecondsForAnySize)
      : num_bytes_(num_bytes), sample_rate_(sample_rate) {
    seconds_ = std::max(min_seconds, static_cast<double>(num_bytes) / 250) /
               Weight(sample_rate, num_channels);
  }

  // More samples a second than 48 kHz stereo has count as that much more time.
  static double Weight(int sample_rate, Index num_channels) {
    return std::max(1.0, static_cast<double>(sample_rate) * num_channels / 96000);
  }

  double Seconds() const { return seconds_; }
  Index Samples() const { return static_cast<Index>(seconds_ * sample_rate_); }
  void Check(double seconds) const {
    if (seconds > seconds_)
      throw TooLong("its " + NumberToText(num_bytes_) + " bytes expand to more than " +
                    fmt::format("{:.3g}", seconds_ / 3600) +
                    " hours, the limit for a file of that " +
                    "size. It is damaged or nearly all silence; cut out the part to use.");
  }

 private:
  Index num_bytes_;
  int sample_rate_;
  double seconds_;
};

}  // namespace jebena
