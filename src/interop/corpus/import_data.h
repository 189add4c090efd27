#pragma once

#include <string>

#include "base/input.h"
#include "data/data_tables.h"
#include "interop/corpus/manifest.h"
#include "text/text_normalizer.h"

namespace jebena {

struct ImportOptions {
  std::string columns, audio_dir, recordings;
  bool folders_are_speakers = false;
  bool skip_bad_rows = false;
  TextNormalizer normalizer;

  void Register(OptionSet *options);
};

// Makes a data directory's tables from a folder of audio, or from a manifest ("-" is standard
// input), whose format shows in its first character. Audio files must exist, but are not opened.
DataTables ImportData(const std::string &source, const ImportOptions &options);

// The first step of that, for a manifest. Returns a sentence on how it was read.
std::string ReadManifest(Input *input, const ImportOptions &options, Manifest *manifest);

}  // namespace jebena
