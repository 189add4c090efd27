#pragma once

#include <vector>

#include "report/chart.h"
#include "report/experiment.h"

namespace jebena {

// However long the run, a curve has a few hundred points, each the mean of this many steps at most.
Index StepsPerPoint(const History &history);

// Loss, dev WER, learning rate, throughput and, if it has several, the terms of the loss.
std::vector<Chart> TrainingCharts(const History &history);

// Training loss, dev loss, dev WER, learning rate and throughput, with a curve for each experiment.
std::vector<Chart> ComparisonCharts(const std::vector<Experiment> &experiments);

}  // namespace jebena
