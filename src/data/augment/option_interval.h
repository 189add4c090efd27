#pragma once

#include <vector>

#include "base/option_range.h"
#include "base/random.h"

// Options of the form LOW,HIGH, within which a value is drawn.

namespace jebena {

inline void CheckOptionInterval(const char *name, const std::vector<float> &interval, double low,
                                double high) {
  for (const float end : interval) CheckOptionRange(name, end, low, high);
  if (interval.size() != 2 || interval[0] > interval[1])
    JEBENA_ERROR << "--" << name << " must be two numbers, LOW,HIGH, with the lower one first.";
}

inline float DrawWithin(const std::vector<float> &interval, RandomKey key) {
  return interval[0] + (interval[1] - interval[0]) * key.Uniform(0);
}

}  // namespace jebena
