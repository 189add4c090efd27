#pragma once

#include <string>
#include <vector>

namespace jebena {

// The scale of one side of a chart, with ticks at round numbers.
class Axis {
 public:
  // From `low` to `high` exactly, with ticks at whole numbers.
  static Axis ForSteps(double low, double high);
  // From a tick to a tick, around 0 and the values.
  static Axis Linear(double low, double high);
  // Needs 0 < low < high.
  static Axis Logarithmic(double low, double high);

  // 0 at the low end and 1 at the high end.
  double Position(double value) const;
  const std::vector<double> &Ticks() const { return ticks_; }

 private:
  Axis(double low, double high, bool is_logarithmic)
      : low_(low), high_(high), is_logarithmic_(is_logarithmic) {}
  void AddEvenTicks(double spacing);

  double low_, high_;
  bool is_logarithmic_;
  std::vector<double> ticks_;
};

// Short, as in 0.02, 250, 20k and 1.5M.
std::string TickLabel(double value);

}  // namespace jebena
