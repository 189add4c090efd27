#include "report/axis.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/index.h"

namespace jebena {
namespace {

// The least of 1, 2 and 5 times a power of ten that cuts the span into at most five parts.
double RoundSpacing(double span) {
  const double least = span / 5, power = std::pow(10, std::floor(std::log10(least)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= least) return factor * power;
  }
  return 10 * power;
}

}  // namespace

Axis Axis::ForSteps(double low, double high) {
  Axis axis(low, std::max(high, low + 1), false);
  axis.AddEvenTicks(std::max(1.0, RoundSpacing(axis.high_ - low)));
  return axis;
}

Axis Axis::Linear(double low, double high) {
  low = std::min(low, 0.0);
  high = std::max(high, 0.0);
  if (high - low < 1e-30) high = 1;
  const double spacing = RoundSpacing(high - low);
  Axis axis(std::floor(low / spacing) * spacing, std::ceil(high / spacing) * spacing, false);
  axis.AddEvenTicks(spacing);
  return axis;
}

Axis Axis::Logarithmic(double low, double high) {
  const double margin = std::pow(high / low, 0.04);
  Axis axis(low / margin, high * margin, true);
  const int first = std::floor(std::log10(axis.low_)), last = std::ceil(std::log10(axis.high_));
  const bool is_narrow = high / low < 1000;
  for (int exponent = first; exponent <= last; exponent += 1 + (last - first) / 8) {
    for (const double factor : {1, 2, 5}) {
      const double tick = factor * std::pow(10, exponent);
      if ((is_narrow || factor == 1) && tick >= axis.low_ && tick <= axis.high_)
        axis.ticks_.push_back(tick);
    }
  }
  return axis;
}

void Axis::AddEvenTicks(double spacing) {
  constexpr double kRounding = 1e-6;
  const Index first = std::ceil(low_ / spacing - kRounding);
  const Index last = std::floor(high_ / spacing + kRounding);
  for (Index i = first; i <= last; ++i) ticks_.push_back(i * spacing);
}

double Axis::Position(double value) const {
  return is_logarithmic_ ? std::log(value / low_) / std::log(high_ / low_)
                         : (value - low_) / (high_ - low_);
}

std::string TickLabel(double value) {
  const double size = std::abs(value);
  if (size >= 1e9 || size < 1e3) return fmt::format("{:g}", value);
  return size >= 1e6 ? fmt::format("{:g}M", value / 1e6) : fmt::format("{:g}k", value / 1e3);
}

}  // namespace jebena
