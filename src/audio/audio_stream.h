#pragma once

#include <string>

#include "audio/audio_file.h"

namespace jebena {

// Whether the path is "-", a FIFO or a device, whose bytes may be slow to come.
bool IsLiveInput(const std::string &path);

// Reads a recording once, from its start. "-" is standard input. Uncompressed WAV from a pipe comes
// as it arrives, whatever its length; a pipe's other formats are read to their end first. With a
// `raw_sample_rate` above 0, the bytes are 16-bit little-endian mono samples with no header. With
// `ends_at_interrupt`, Ctrl-C ends a live input and not the process, while the result exists.
WaveBlocks OpenAudioStream(const std::string &path, int raw_sample_rate = 0,
                           bool ends_at_interrupt = false);

}  // namespace jebena
