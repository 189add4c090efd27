#pragma once

#include <string>
#include <vector>

#include "report/decodes.h"
#include "report/history.h"
#include "report/settings.h"

namespace jebena {

// What the folder of one experiment holds so far.
struct Experiment {
  std::string name;
  bool has_metrics = false, has_final_model = false;
  History history;
  std::vector<Setting> settings;
  std::vector<DecodeFiles> decodes;
};

// Each is named by as much of the end of its path as tells it from the others. `data` is the folder
// of the data directories, or empty for the one that a recipe keeps near each experiment.
std::vector<Experiment> ReadExperiments(const std::vector<std::string> &folders,
                                        const std::string &data);

}  // namespace jebena
