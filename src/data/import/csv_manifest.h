#pragma once

#include "data/import/source_corpus.h"

namespace jebena {

// Whether the file has a header, perhaps below some title rows, that names a column of audio files.
// Formats with no header ask this first.
bool HasAudioHeader(SourceFile *file, const SourceCorpus &corpus);

}  // namespace jebena
