#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/dir/data_tables.h"

// Subsets, splits and unions of valid data directories.

namespace jebena {

class OptionSet;

// Each that is given narrows the choice, in this order.
struct SubsetOptions {
  std::string speaker_list, utterance_list;
  Index num_speakers = 0, num_utterances = 0;
  Index seed = 0;

  void Register(OptionSet *options);
};

// Writes the chosen utterances, and the others too if they have a directory. The random choices
// depend on the ids and the seed alone, and a smaller one is part of a larger.
void WriteSubset(const DataTables &data, const SubsetOptions &options, const std::string &directory,
                 const std::optional<std::string> &rest_directory);

// Parts of about equal duration, or of equally many utterances if durations are unknown. Whatever
// has one `unit`, such as a speaker, stays together.
std::vector<DataTables> SplitData(const DataTables &data, Index num_parts, Subject unit);

// Throws if an id means different things in two sources. A table that only some sources have is
// left out with a warning, unless it can be completed or is required.
DataTables CombineData(const std::vector<DataTables> &sources);

// Such as "12 utterances by 3 speakers".
std::string DescribeSize(const DataTables &data);

// Writes the directory, and logs its size.
void WriteAndLog(const DataTables &data, const std::string &directory);

}  // namespace jebena
