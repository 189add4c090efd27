#include "base/duration_text.h"

#include <algorithm>
#include <cmath>
#include <sstream>

namespace jebena {

std::string DurationText(double seconds) {
  std::ostringstream text;
  const auto two_units = [&](long long count, const char *large, const char *small) {
    text << count / 60 << " " << large;
    if (count % 60 != 0) text << " " << count % 60 << " " << small;
  };
  constexpr double kLongest = 1e15;  // So that a damaged length still fits an integer.
  if (seconds >= 3599.5) {
    two_units(std::llround(std::min(seconds, kLongest) / 60), "h", "min");
  } else if (seconds >= 59.95) {
    two_units(std::llround(seconds), "min", "s");
  } else {
    text.precision(3);
    text << seconds << " s";
  }
  return text.str();
}

}  // namespace jebena
