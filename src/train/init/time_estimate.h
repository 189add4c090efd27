#pragma once

#include "train/feed/corpus.h"

namespace jebena {

// Logs how long fine-tuning a Conformer will take on the CPU, from a brief timing of its matrix
// products.
void LogTimeEstimate(const Network &network, const TrainOptions &options, const Corpus &train,
                     const Corpus &dev, Index dev_steps, Index num_ranks);

}  // namespace jebena
