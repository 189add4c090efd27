#pragma once

#include <string>
#include <vector>

#include "report/experiment.h"

namespace jebena {

// The totals of the runs and their charts.
std::string TrainingSection(const std::vector<Experiment> &experiments);

}  // namespace jebena
