#pragma once

#include <string>

#include "model/model.h"
#include "train/feed/corpus.h"
#include "train/given_options.h"

namespace jebena {

// The sizes and ids of a batch in parts, for a message.
std::string DescribeParts(const std::vector<Batch> &parts);

// Writes what one step needs to run again without the corpus. It asks nothing of the device, which
// may have failed, so the parameters are left out.
void SaveStep(const Model &model, const std::vector<Batch> &parts, const TrainOptions &options,
              Index step, const std::string &path);

// Runs a saved step with every launch waited for, so that an error names the kernel at fault, and
// finds the first layer at fault if the gradient is not finite. The parameters are those of the
// checkpoint beside the file, or else fresh ones. Of the given options, only --device,
// --precision and --num-threads replace the saved ones.
void ReplayStep(const std::string &path, const GivenOptions &given);

}  // namespace jebena
