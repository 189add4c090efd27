#pragma once

#include <string>

#include "data/check/findings.h"
#include "data/dir/data_tables.h"

namespace jebena {

// Reads a data directory, and reports what is wrong within and between its tables. Opens no audio.
DataTables ReadAndCheckTables(const std::string &path, const FindingListener &report);

// The same, but throws at the first error.
DataTables ReadValidTables(const std::string &path);

}  // namespace jebena
