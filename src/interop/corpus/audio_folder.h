#pragma once

#include <string>

#include "interop/corpus/manifest.h"

namespace jebena {

// Lists the audio files in and below a folder, hidden ones aside. The transcript of a.wav is the
// whole of a.txt, a.wav.txt or a.lab beside it. With `folders_are_speakers`, the folder that is
// directly within `folder` names the speaker.
void ReadAudioFolder(const std::string &folder, bool folders_are_speakers, Manifest *manifest);

}  // namespace jebena
