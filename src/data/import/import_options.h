#pragma once

#include <string>

#include "text/text_normalizer.h"

namespace jebena {

struct ImportOptions {
  std::string transcripts;  // The ending of their files' names, "folders", "none", or "" for all.
  std::string columns, tiers, audio_dir, recordings;
  bool folders_are_speakers = false;
  bool skip_bad_rows = false;
  TextNormalizer normalizer;

  void Register(OptionSet *options);
};

}  // namespace jebena
