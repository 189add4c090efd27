#pragma once

#include <string>
#include <vector>

#include "report/error_analysis.h"

namespace jebena {

struct ScoredSet {
  std::string name;
  ErrorAnalysis errors;
};

// A table of the sets' error rates, and below it the `notes`, which are plain text.
std::string ScoresSection(const std::vector<ScoredSet> &sets,
                          const std::vector<std::string> &notes);

// Each set's commonest confusions and worst utterances.
std::string ErrorsSection(const std::vector<ScoredSet> &sets);

}  // namespace jebena
