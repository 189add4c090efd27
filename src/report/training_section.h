#pragma once

#include <string>
#include <vector>

#include "report/chart.h"
#include "report/history.h"

namespace jebena {

// Loss, dev WER, learning rate, throughput and, if it has several, the terms of the loss. However
// long the run, a curve has a few hundred points, each the mean of a stretch of steps.
std::vector<Chart> TrainingCharts(const std::vector<StepMetrics> &steps);

// The run's totals and its charts.
std::string TrainingSection(const History &history);

}  // namespace jebena
