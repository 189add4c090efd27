#pragma once

#include <string>
#include <vector>

#include "data/import/source_corpus.h"

// A corpus that is half read trains a worse model and nobody notices. So what no format has taken
// is searched for transcripts.

namespace jebena {

// Whether its name is that of a README, a licence or the like. A table shows what it is by its
// header.
bool IsProseAboutCorpus(const SourceFile &file);
// Whether its extension is used for nothing but transcripts.
bool HasTranscriptExtension(const SourceFile &file);

// A message that names these files, and the remedies.
std::string WhyUnread(const std::vector<std::string> &paths);

// Throws, unless bad rows are skipped, if any of these files of the corpus holds transcripts, or if
// lines of a list name no audio while other audio has no transcript.
void CheckNoneIsUnread(const std::vector<std::string> &files, SourceCorpus *corpus);

}  // namespace jebena
