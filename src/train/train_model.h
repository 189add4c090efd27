#pragma once

#include <string>

#include "train/given_options.h"
#include "train/run_options.h"

namespace jebena {

struct TrainPaths {
  std::string train, dev, lang, experiment;
};

// Reads the data, chooses defaults that suit it, and trains or resumes, with the other ranks if
// mpirun or srun started the process.
void TrainModel(const TrainPaths &paths, const GivenOptions &given, const RunOptions &run);

}  // namespace jebena
