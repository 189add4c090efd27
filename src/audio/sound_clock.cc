#include "audio/sound_clock.h"

#include <algorithm>
#include <cmath>

namespace jebena {
namespace {

// In seconds. Time stamps are rounded and jitter, and an encoder's delay makes a first stamp late.
constexpr double kJitter = 0.1, kStartJitter = 0.02, kLongestEncoderDelay = 0.5;
// A stamp that is further ahead of a broadcast's clock, or further behind any, begins a new clock.
constexpr double kLongestDropout = 3600, kLongestOverlap = 0.5;

}  // namespace

void SoundClock::Add(double time, double duration) {
  if (std::isfinite(time)) {
    if (!has_started_) Start(time - decoded_);
    has_started_ = true;
    Correct(time - origin_ - (decoded_ + gaps_ - dropped_));
  }
  decoded_ += duration;
}

void SoundClock::Start(double time) {
  // Players count from the earliest stream. Sound alone may have been taken from a video in which
  // it starts late, but after hours it is a piece of a stream.
  const bool counts_from_zero =
      !container_.has_video && container_.starts_at_zero && container_.start <= kLongestDropout;
  const double lag = time - (counts_from_zero ? 0 : container_.start);
  origin_ = time;
  if (lag <= (container_.has_video ? kStartJitter : kLongestEncoderDelay) ||
      (container_.may_restart && lag > kLongestDropout))
    return;
  origin_ -= lag;
  Insert(lag);
}

void SoundClock::Correct(double lag) {
  if (std::abs(lag) <= kJitter) return;
  if (lag > 0 && !(container_.may_restart && lag > kLongestDropout)) return Insert(lag);
  // If the clock jumps straight back, the gap came from a wrong time stamp.
  if (lag < 0 && !edits_.empty() && edits_.back().length > 0 && edits_.back().at > 0 &&
      decoded_ - edits_.back().at < 1) {
    const double undone = std::min(-lag, edits_.back().length);
    edits_.back().length -= undone;
    gaps_ -= undone;
    lag += undone;
    if (lag >= -kJitter) return;
  }
  // Clips that were joined overlap by their encoders' padding, which would add up.
  if (lag < 0 && lag > -kLongestOverlap && container_.has_video) {
    edits_.push_back({decoded_, lag});
    dropped_ -= lag;
  } else {
    origin_ += lag;
  }
}

void SoundClock::Insert(double length) {
  edits_.push_back({decoded_, length});
  gaps_ += length;
}

std::vector<SoundClock::Edit> SoundClock::Edits() const {
  // Stamps that would drop more are wrong, and no speech should be lost to them.
  constexpr double kMostDropped = 0.05;
  std::vector<Edit> edits;
  std::copy_if(edits_.begin(), edits_.end(), std::back_inserter(edits), [&](const Edit &edit) {
    return edit.length > 0 || (edit.length < 0 && dropped_ <= kMostDropped * decoded_);
  });
  return edits;
}

}  // namespace jebena
