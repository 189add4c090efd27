#pragma once

#include <string>

#include "data/dir/data_tables.h"
#include "data/import/import_options.h"

namespace jebena {

struct CheckedImport {
  DataTables listed;          // All that the source lists, faults included.
  DataTables kept;            // The sound utterances, with absolute paths and durations.
  std::string dropped;        // A line for each of the other ids, with the reason.
  std::string untranscribed;  // With that option, a line for each id that had no transcript.
};

// A line for each utterance that `text` lacks, with its id alone.
std::string ListUntranscribed(const DataTables &data);

// Imports what ImportData takes, or the audio and transcripts of a data directory, and leaves out
// what fix-data-dir would. Throws if that is most of it. The tables of `destination` are not
// written.
CheckedImport ImportAndCheck(const std::string &source, const std::string &destination,
                             const ImportOptions &options);

}  // namespace jebena
