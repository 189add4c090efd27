#pragma once

#include <string>
#include <vector>

#include "data/import/source_file.h"

namespace jebena {

struct TextGridTier {
  struct Interval {
    double start = 0, end = 0;  // Seconds. A point has the two alike.
    std::string label;
    Index line = 0;
  };

  std::string name;
  bool has_points = false;
  std::vector<Interval> intervals;
};

// Reads one of Praat's TextGrids, saved as a text file or a short text file.
std::vector<TextGridTier> ParseTextGrid(SourceFile *file);

}  // namespace jebena
