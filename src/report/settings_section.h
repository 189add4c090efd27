#pragma once

#include <string>
#include <vector>

#include "report/experiment.h"

namespace jebena {

// A table of the settings that differ between the experiments, and then the rest, folded away.
std::string SettingsSection(const std::vector<Experiment> &experiments);

}  // namespace jebena
