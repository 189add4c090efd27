#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "audio/sound_clock.h"

namespace jebena {

// What ffmpeg says while it decodes, with "-loglevel level+info" and the filter ashowinfo. Asking
// ffprobe would take a second program, and a second pass for the time stamps.
struct FfmpegLog {
  struct Track {
    std::string language;  // "" if unknown.
    bool is_default;
    bool is_known;  // Whether ffmpeg has read far enough to find its sample rate.
  };

  std::map<Index, Track> tracks;  // Of sound, by the number of their stream.
  SoundClock::Container container;
  double claimed_seconds = 0;
  bool has_listed_streams = false;

  // From the first decoded frame on.
  std::optional<SoundClock> clock;
  int sample_rate = 0;
  Index num_channels = 0;

  std::string first_error;
  std::string machine_error;  // An error that is not about the file.

  void AddLine(std::string_view line);
  // The first one that is marked as the default, or else the first. Counted from 0 among `tracks`.
  Index DefaultTrack() const;
  // A clause to follow "NAME has ", or "" unless there are several.
  std::string DescribeTracks() const;
};

}  // namespace jebena
