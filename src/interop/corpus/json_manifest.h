#pragma once

#include <string>

#include "base/input.h"
#include "interop/corpus/columns.h"
#include "interop/corpus/manifest.h"

namespace jebena {

// Reads NeMo's manifest, or any whose objects have keys like a table's headers; or Lhotse's cuts,
// recordings or supervisions. The last need the manifest of their `recordings`, which by default
// has that word in place of "supervisions" in its name. Returns a sentence on what was found.
std::string ReadJsonManifest(Input *input, const ColumnNames &names, const std::string &recordings,
                             Manifest *manifest);

}  // namespace jebena
