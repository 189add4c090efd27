#pragma once

#include <string>

#include "train/run_options.h"
#include "train/train_options.h"

namespace jebena {

struct TrainPaths {
  std::string train, dev, lang, experiment;
};

// Reads the data, chooses defaults that suit it, and trains or resumes, with the other ranks if
// mpirun or srun started the process. `given` holds the user's options over the plain defaults, and
// `given_text` just those that the user set.
void TrainModel(const TrainPaths &paths, const TrainOptions &given, const std::string &given_text,
                const RunOptions &run);

}  // namespace jebena
