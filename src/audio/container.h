#pragma once

#include "audio/audio_bytes.h"

// What libsndfile does not tell of a file.

namespace jebena {

// Whether it begins with one of the common headers.
bool HasHeader(const AudioBytes &bytes);

// False for text, zeros and tiny files, which can be refused even where ffmpeg cannot be asked.
bool MayBeAudio(const AudioBytes &bytes);

// Where an AIFF file says that it ends; 0 for another file.
Index AiffEnd(ByteWindow *bytes);

// Whether an AIFF, SPHERE or Ogg file stops short of the end that it announces.
bool StopsShort(ByteWindow *bytes);

// Whether another FLAC, AIFF, AU or CAF file follows the first, which libsndfile would pass over.
// The search begins near `end_of_first`.
bool HasSecondHeader(ByteWindow *bytes, Index end_of_first);

// Whether the clock of an Ogg stream jumps ahead of its packets, as in the recording of a call.
bool HasOggGap(ByteWindow *bytes);

// Whether an Ogg file has streams end to end or side by side, of which libsndfile would read only
// the first.
bool HasSeveralOggStreams(ByteWindow *bytes);

}  // namespace jebena
