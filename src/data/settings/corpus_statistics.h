#pragma once

#include <map>
#include <string>

#include "data/settings/text_statistics.h"

namespace jebena {

// What the settings of a recipe depend on.
struct CorpusStatistics {
  double seconds = 0, median_seconds = 0;
  double seconds_too_long = 0;  // In utterances that training leaves out.
  std::map<int, Index> recordings_by_rate;
  TextStatistics text;

  // Of a sound data directory with transcripts and a utt2dur. Reads the headers of its audio.
  static CorpusStatistics Of(const std::string &directory);
  // A sentence or two for the log.
  std::string Describe() const;
};

}  // namespace jebena
