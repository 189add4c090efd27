#pragma once

#include <memory>
#include <optional>

#include "audio/encoded_audio.h"

namespace jebena {

// All samples of a WAV file. Its header may announce fewer: a recorder died before it could update
// them, files were joined with cat, or a size wrapped around at 4 GB.
struct WavContents {
  EncodedAudio audio;
  bool is_cut_off = false;
  bool goes_on = false;  // Whether samples continue past the length that the header gives.

  // Nothing unless the bytes begin with a whole WAV header. Throws if joined files differ in
  // format, with a clause to follow "Cannot read audio from NAME: ".
  static std::optional<WavContents> Find(const std::shared_ptr<const AudioBytes> &bytes);
};

}  // namespace jebena
