#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/index.h"

// Audio that has no header, and the extensions of audio files.

namespace jebena {

class OptionSet;

struct RawEncoding {
  std::string_view name;
  Index sample_size;    // In bytes; 0 if samples are coded in terms of others.
  int sndfile_format;   // 0 if only ffmpeg decodes it.
  const char *demuxer;  // ffmpeg's, in that case.
};

struct RawFormat {
  const RawEncoding *encoding;
  int sample_rate;
  int num_channels = 1;

  // What a telephone system means by the path's extension, such as .ulaw; nothing for any other.
  static std::optional<RawFormat> OfPath(std::string_view path);
  Index FrameSize() const { return encoding->sample_size * num_channels; }
};

// What the user says of audio with no header.
struct RawOptions {
  int sample_rate = 0;
  std::string encoding{};
  int num_channels = 1;

  void Register(OptionSet *options);
  void Check() const;
  // Nothing unless a sample rate is given.
  std::optional<RawFormat> FormatFor(std::string_view path) const;
};

// Whether it ends in .raw or .pcm, which tell nothing of the rate.
bool IsRawFileName(std::string_view path);

// The kind of file, such as "WAV", whose header begins the bytes; "" if it is none of the common
// ones. MP3 frames are not among them, since mu-law silence looks like one.
std::string_view KindOfHeader(std::string_view bytes);

}  // namespace jebena
