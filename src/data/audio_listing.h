#pragma once

#include <string>
#include <vector>

#include "audio/raw_format.h"
#include "data/dir/utterance_list.h"

namespace jebena {

// The files in and below the folder, as paths from it, in no particular order. Hidden ones, FIFOs
// and devices are left out. A folder that several links lead to is listed once.
std::vector<std::string> FilesBelow(const std::string &folder);

// The audio files in and below the folder, in the order of their paths, hidden ones aside.
std::vector<std::string> AudioFilesBelow(const std::string &folder);

// The audio that `source` names, which is one of:
//   a data directory, whose segments count;
//   a folder, for AudioFilesBelow it;
//   an audio file;
//   a list, with a path on each line, perhaps relative to the list, or else a line of wav.scp.
// Opens no audio. Throws if it names none.
UtteranceList ListAudio(const std::string &source);

}  // namespace jebena
