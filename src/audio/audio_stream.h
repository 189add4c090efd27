#pragma once

#include <string>

#include "audio/audio_file.h"
#include "audio/raw_format.h"

namespace jebena {

// Whether the path is "-", a FIFO or a device, whose bytes may be slow to come.
bool IsLiveInput(const std::string &path);

// Reads a recording once, from its start. "-" is standard input. Uncompressed WAV and raw samples
// from a pipe come as they arrive, whatever their length; a pipe's other formats are read to their
// end first. With `ends_at_signal`, SIGINT, SIGTERM and SIGHUP end a live input and not the
// process.
WaveBlocks OpenAudioStream(const std::string &path, const RawOptions &options = {},
                           bool ends_at_signal = false);

}  // namespace jebena
