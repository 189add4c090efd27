#pragma once

#include "data/dir/data_dir.h"

namespace jebena {

// For stored features with no feats.conf: whether other settings than `config` must have made them.
// That is judged on the first few utterances whose audio is a file at hand, and false without any.
bool HaveOtherSettings(const DataDir &dir, const FeatureConfig &config);

}  // namespace jebena
