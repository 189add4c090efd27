#pragma once

#include <string>
#include <vector>

#include "base/index.h"

namespace jebena {

struct StaleFeatures {
  std::string reason;  // A sentence, which names the utterance.
  // Without a stamp, as in Kaldi's directories, there are only signs: audio that is newer than its
  // archive, which a copy may also be, or audio of another length than its features. The second
  // is certain where a feats.conf tells their frame rate.
  bool is_certain;
};

// The utterances of feats.scp whose audio or segment has changed since, in its order. Audio that is
// gone is no change, since features are often kept without it.
std::vector<StaleFeatures> FindStaleFeatures(const std::string &directory);

inline constexpr char kStaleFeaturesAdvice[] =
    " Store them again with make_feats.sh, or give --features=audio.";

}  // namespace jebena
