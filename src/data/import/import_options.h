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
  bool check = false, missing_folders_are_gone = false, check_text_length = true;
  std::string listed_dir;
  std::string untranscribed;  // A file for the ids that are given an empty transcript.
  TextNormalizer normalizer;
  // For asr-segment: audio without a transcript is kept, and cues are numbered in place of timed.
  bool is_loose = false;

  bool KeepsUntranscribed() const { return is_loose || !untranscribed.empty(); }
  void Register(OptionSet *options);
  // Only those that say how to read the source.
  void RegisterForReading(OptionSet *options);
};

}  // namespace jebena
