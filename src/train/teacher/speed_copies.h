#pragma once

#include <functional>
#include <vector>

#include "train/feed/durations.h"

namespace jebena {

// For each utterance, the one whose audio a teacher can hear in its place; mostly itself. A copy at
// another speed, named sp0.9-ID as by perturb_speed.sh, has the words and the stretched output of
// ID. Names are only a convention, so the two lengths must agree too, or else, where those are
// estimates, the transcripts.
std::vector<Index> OriginalsOf(const UtteranceList &utterances, const Durations &durations,
                               const std::function<bool(Index, Index)> &have_one_transcript);

}  // namespace jebena
