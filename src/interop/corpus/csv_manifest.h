#pragma once

#include "base/input.h"
#include "interop/corpus/columns.h"
#include "interop/corpus/manifest.h"

namespace jebena {

// Reads a table whose header, perhaps below some title rows, names a column of audio files. The
// header also shows the delimiter. Returns Columns::Describe().
std::string ReadCsvManifest(Input *input, const ColumnNames &names, Manifest *manifest);

}  // namespace jebena
