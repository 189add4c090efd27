#pragma once

#include <string>

#include "base/output.h"
#include "segment/cutting.h"

namespace jebena {

struct SegmentOptions {
  CuttingOptions cutting;
  ImportOptions import;
  ChannelChoice channel;
  std::string lexicon;
  SearchOptions search;
  EngineOptions engine;

  void Register(OptionSet *options);
};

// All that asr-segment does. `report` is told how much is kept, and why the rest is not.
void SegmentCorpus(const std::string &model_path, const std::string &source,
                   const std::string &directory, const SegmentOptions &options, Output *report);

}  // namespace jebena
