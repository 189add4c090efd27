#pragma once

#include <map>
#include <string>
#include <vector>

#include "data/check/findings.h"
#include "data/dir/data_tables.h"

namespace jebena {

class OptionSet;

struct CheckOptions {
  std::string check = "headers";     // Or "tables", or "contents".
  double max_chars_per_second = 40;  // Fast speech has about 20 letters a second.
  bool missing_folders_are_gone = false;

  void Register(OptionSet *options);
};

struct Measurements {
  std::vector<double> seconds;              // Of the utterances whose duration is known.
  std::map<int, Index> recordings_by_rate;  // Of those that were opened.
};

// Reports what is wrong with the audio and features that a directory's tables point to, as deeply
// as the options ask, and with the durations that they or the tables give. Throws a
// MachineError if a fault of the machine keeps it from judging them.
Measurements CheckContents(const DataTables &data, const CheckOptions &options,
                           const FindingListener &report);

}  // namespace jebena
