#pragma once

#include <string>

namespace jebena {

// The lines of a text file, blank ones included; or of subtitles, the words of each cue as a line.
// "-" is standard input.
std::string ReadProseFile(const std::string &path);

}  // namespace jebena
