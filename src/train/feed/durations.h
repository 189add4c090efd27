#pragma once

#include <map>
#include <string>
#include <vector>

#include "data/feature_source.h"

namespace jebena {

enum class DurationSource {
  kAuto,     // kHeaders as far as that takes only seconds, and otherwise kTables.
  kHeaders,  // Every utterance is opened.
  kTables,   // segments, utt2num_frames or utt2dur; failing those, an estimate from the transcript.
};

// The lengths of a data directory's utterances, to plan batches with. They depend on its contents
// alone, so a resumed run and every rank find the same.
struct Durations {
  explicit Durations(const FeatureSource &source, DurationSource from = DurationSource::kAuto);

  std::vector<Index> num_frames;
  std::vector<bool> is_estimate;
  std::map<Index, std::string> faults;  // By utterance, why it cannot be read.
  double total_seconds = 0;
};

}  // namespace jebena
