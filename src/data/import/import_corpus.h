#pragma once

#include <string>

#include "base/output.h"
#include "data/import/import_options.h"

namespace jebena {

// All that import-data does: reads the source, checks it and finds its speakers as the options ask,
// and writes the data directory. `dropped` gets a line for each id that the check leaves out.
void ImportCorpus(const std::string &source, const std::string &destination,
                  const ImportOptions &options, Output *dropped);

}  // namespace jebena
