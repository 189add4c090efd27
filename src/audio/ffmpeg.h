#pragma once

#include <string>

#include "audio/encoded_audio.h"
#include "audio/length_watch.h"

namespace jebena {

struct FfmpegResult {
  EncodedAudio audio;  // In a temporary file.
  bool found_damage = false;
  std::string other_tracks;  // A clause to follow "NAME has ", if there are any.
};

// Has the ffmpeg on the PATH decode a file's default sound track, keeping its rate and channels.
// Silence fills the time before the sound and any gaps in it, so a sample's place is its time on
// the container's clock. `demuxer` names the format of a file with no header, and else is null.
// ffmpeg is started without a shell, never sees the path, and may open no other file or address.
// Errors leave the file for the caller to name, and those that may not be the file's fault are
// MachineErrors. With a `watch`, ffmpeg is restrained as well.
FfmpegResult DecodeWithFfmpeg(const AudioBytes &bytes, const char *demuxer,
                              const LengthWatch &watch);

}  // namespace jebena
