#pragma once

#include <string>

#include "data/dir/data_tables.h"

// Speakers from the paths of the audio, for corpora that name none.

namespace jebena {

// Throws unless it is a POSIX extended regular expression with a group.
void CheckSpeakerPattern(const std::string &pattern);

// The speaker is what the first group matches in the path. Throws at a path that has no match.
void MatchSpeakers(const std::string &pattern, DataTables *data);

// If no two utterances share a speaker, takes the folders at the highest level that has five or
// more. It changes nothing if they look like the folders of words or of sessions.
void GuessSpeakers(DataTables *data);

}  // namespace jebena
