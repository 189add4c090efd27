#pragma once

#include <string>

#include "data/import/source_corpus.h"

namespace jebena {

// Completes the corpus's entries from `first` on, which the file `path` gave: finds their audio,
// reads transcripts that are in files of their own, and turns samples into seconds.
void ResolveEntries(const std::string &path, Index first, SourceCorpus *corpus);

}  // namespace jebena
