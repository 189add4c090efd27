#pragma once

#include <map>
#include <string>
#include <vector>

// From the audio paths that a manifest gives to the lines of wav.scp.

namespace jebena {

// As the paths below begin for the files in it, so with a final slash.
std::string AbsoluteFolder(const std::string &folder);

// Finds a file, by a path that is absolute or relative to one of `folders`, tried in order. It may
// have backslashes, begin with a placeholder for the folder, or lack one of `extensions`. Returns
// an absolute path, or "" if there is none.
std::string FindFile(const std::string &path, const std::vector<std::string> &folders,
                     const std::vector<std::string> &extensions = {});
// The same for audio. Throws unless there is a path that wav.scp can only read as that file.
std::string FindAudio(const std::string &path, const std::vector<std::string> &folders);

// With '_' for white space and control characters.
std::string ToId(std::string_view name);

// Gives each absolute path in `names` a different id: the name that it has, if all those differ; or
// else the file's name, without its extension; or else as much of the path as it takes.
void NameRecordings(std::map<std::string, std::string> *names);

}  // namespace jebena
