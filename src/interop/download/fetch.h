#pragma once

#include <string>

#include "interop/download/published_models.h"

namespace jebena {

// Whether the file at `path` has the published one's size and SHA-256. False if that has none.
bool MatchesChecksum(const std::string &path, const PublishedFile &file);

// Where Fetch keeps the bytes so far.
inline std::string PartialPath(const std::string &path) { return path + ".partial"; }

// Downloads a file to `path`, which appears only once it is whole and right. It resumes from the
// bytes that an earlier call left, and retries as long as each attempt makes progress. A `token` is
// sent only to the URL's own host.
void Fetch(const std::string &url, const std::string &token, const PublishedFile &file,
           const std::string &path);

}  // namespace jebena
