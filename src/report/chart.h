#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/index.h"

namespace jebena {

struct ChartPoint {
  double step = 0, value = 0;  // A value that is not finite leaves a gap.
};

struct Curve {
  std::string name;
  std::vector<ChartPoint> points;
  std::optional<ChartPoint> final_model{};  // Drawn apart, as a ring.
};

enum class Scale {
  kLinear,
  kLogIfWide,  // Logarithmic if the values are positive and span a decade.
};

// Curves over the steps of training.
struct Chart {
  std::string title;
  std::vector<Curve> curves;
  std::string if_empty;  // Shown in place of a chart with no finite value.
  Scale scale = Scale::kLinear;
};

// What the charts of one page share.
struct StepRange {
  Index first = 1, last = 1;
  std::vector<Index> resumed;  // Drawn as dashed lines.
};

// A <figure> with inline SVG. It fills any width, while its text keeps its size.
std::string ChartHtml(const Chart &chart, const StepRange &steps);

}  // namespace jebena
