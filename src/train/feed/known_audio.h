#pragma once

#include <string>

#include "data/dir/data_dir.h"

namespace jebena {

// audio.stamps in a run's directory records the state of its training audio at the start. This
// writes the file for a run that has none. For one that resumes, it throws at the first utterance
// that differs, or with `allows_change` warns of it. `seconds` is the length of all.
void CheckAudioIsUnchanged(const std::string &directory, const DataDir &train, double seconds,
                           bool allows_change);

// The same for dev.stamps. The dev set shapes no weight, so it may gain or lose utterances, with a
// warning, and a change that has been allowed is recorded.
void CheckDevAudioIsUnchanged(const std::string &directory, const DataDir &dev, double seconds,
                              bool allows_change);

}  // namespace jebena
