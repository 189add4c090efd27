#pragma once

#include "audio/audio_bytes.h"
#include "base/index.h"

namespace jebena {

// What an MP3 holds, by its frame headers. libsndfile stops at the length that a leading info frame
// gives, which is wrong once files are joined, or else at a guess from the first frame's bit rate.
struct Mp3Frames {
  static constexpr Index kMaxFrameBytes = 2881, kMaxFrameSamples = 1152;

  bool has_info_frame = false;
  bool changes_format = false;  // In sample rate or number of channels.
  // These leave out the info frame. All are 0 if no frame is found.
  Index begin = 0, num_frames = 0, num_samples = 0;

  static Mp3Frames Scan(ByteWindow *bytes);
};

}  // namespace jebena
