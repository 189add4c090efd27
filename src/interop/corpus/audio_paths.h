#pragma once

#include <map>
#include <string>
#include <vector>

// From the audio paths that a manifest gives to the lines of wav.scp.

namespace jebena {

// Finds a file, by a path that is absolute or relative to one of `folders`, tried in order. It may
// have backslashes, or lack its extension. Returns an absolute path that wav.scp can only read as
// that file, and throws if there is none.
std::string FindAudio(const std::string &path, const std::vector<std::string> &folders);

// With '_' for white space and control characters.
std::string ToId(std::string_view name);

// Gives each absolute path in `names` a different id: the name that it has, if all those differ; or
// else the file's name, without its extension; or else as much of the path as it takes.
void NameRecordings(std::map<std::string, std::string> *names);

}  // namespace jebena
