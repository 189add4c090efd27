#pragma once

#include <string>

#include "data/dir/data_tables.h"
#include "data/import/import_options.h"

namespace jebena {

// Whether the source has a wav.scp, other than from an earlier import into its own folder.
bool IsDataDirSource(const std::string &source, const std::string &destination);

// Makes the tables of the data directory `destination`, which is not written, from a corpus's
// folder or from one file of it ("-" is standard input). formats.h lists what is read.
DataTables ImportData(const std::string &source, const std::string &destination,
                      const ImportOptions &options);

}  // namespace jebena
