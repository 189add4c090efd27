#pragma once

#include <string>
#include <vector>

#include "recognizer/jebena.h"

namespace jebena {

// Praat's long text format, with an interval for each word that lasts some time. The passages are
// in order of their starts. One that overlaps an earlier one goes on a further tier.
std::string TextGridOf(const std::vector<Passage> &passages, double seconds);

}  // namespace jebena
