#pragma once

#include <string>

#include "report/scores.h"

namespace jebena {

// The commonest confusions and the worst utterances of each system on each set.
std::string ErrorsSection(const Scores &scores);

}  // namespace jebena
