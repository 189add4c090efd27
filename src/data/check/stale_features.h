#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/dir/data_dir.h"

namespace jebena {

struct StaleFeatures {
  std::string reason;  // A sentence, which names the utterance.
  // False only if there is no stamp, and the audio seems changed but cannot be compared.
  bool is_certain = false;
};

// The utterances of feats.scp whose audio or segment has changed since, in its order. Without
// stamps, as in Kaldi's directories, audio that may be newer is read and compared with its
// features. Audio that is gone is no change, since features are often kept without it.
// `presumed` stands in for a missing feats.conf.
std::vector<StaleFeatures> FindStaleFeatures(const std::string &directory,
                                             const std::optional<FeatureConfig> &presumed = {});

// Throws if there are any, or only warns if the directory allows them.
void CheckFeaturesAreFresh(const DataDir &dir, const std::optional<FeatureConfig> &presumed);

inline constexpr char kStaleFeaturesAdvice[] =
    " Store them again with make_feats.sh, or give --features=audio. If they are right, record "
    "that with stamp-audio.";

}  // namespace jebena
