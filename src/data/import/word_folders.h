#pragma once

#include "data/import/source_corpus.h"

namespace jebena {

// Takes the name of each clip's folder for its transcript, as in Speech Commands, if the user asks
// for that or the corpus shows it. Audio is as often sorted by speaker, so folders alone do not.
void ReadWordFolders(SourceCorpus *corpus);

}  // namespace jebena
