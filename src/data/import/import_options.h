#pragma once

#include <string>

#include "text/text_normalizer.h"

namespace jebena {

struct ImportOptions {
  std::string transcripts;  // The ending of their files' names, "folders", "none", or "" for all.
  std::string columns, tiers, audio_dir, recordings;
  std::string speaker_pattern;
  bool folders_are_speakers = false, guess_speakers = false;
  bool skip_bad_rows = false;
  bool check = false, missing_folders_are_gone = false;
  std::string listed_dir;
  std::string untranscribed;  // A file for the ids that are given an empty transcript.
  TextNormalizer normalizer;

  void Register(OptionSet *options);
};

}  // namespace jebena
