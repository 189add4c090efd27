#pragma once

#include <vector>

#include "base/index.h"

namespace jebena {

// Finds where decoded sound must be padded or cut for its samples to keep a container's time.
class SoundClock {
 public:
  struct Container {
    double start = 0;  // The earliest time stamp of any stream, in seconds.
    bool has_video = false;
    bool starts_at_zero = false;  // As MP4 and Matroska do, and broadcast streams do not.
    bool may_restart = false;     // Whether its clock may jump, as a broadcast's does.
  };

  // In seconds. `length` is that of a gap, or if negative, of sound to drop.
  struct Edit {
    double at, length;
  };

  explicit SoundClock(const Container &container) : container_(container) {}

  // The next decoded frame. `time` is NaN if it has no stamp.
  void Add(double time, double duration);

  // `at` counts decoded sound, and rises.
  std::vector<Edit> Edits() const;
  double DecodedSeconds() const { return decoded_; }
  double GapSeconds() const { return gaps_; }

 private:
  void Start(double time);
  void Correct(double lag);
  void Insert(double length);

  Container container_;
  bool has_started_ = false;
  double origin_ = 0;  // The stamp that the result's first sample would have.
  double decoded_ = 0, gaps_ = 0, dropped_ = 0;
  std::vector<Edit> edits_;
};

}  // namespace jebena
