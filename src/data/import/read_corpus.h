#pragma once

#include "data/import/source_corpus.h"

namespace jebena {

// Gives each file of the source to its format. Afterwards the corpus's entries have absolute paths
// of audio that exists, times in seconds, and for each recording the transcript of one format.
void ReadCorpus(SourceCorpus *corpus);

// The first step of that for a source that is a file: its entries, as it writes them.
void ReadEntries(SourceFile *file, SourceCorpus *corpus);

}  // namespace jebena
