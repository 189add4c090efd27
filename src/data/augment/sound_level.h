#pragma once

#include <cmath>

#include "audio/wave.h"

namespace jebena {

inline double PowerRatio(double decibels) { return std::pow(10, decibels / 10); }

// The variance of a mono wave's samples, so that a DC offset does not count.
double Power(const Wave &wave);

// Scales a mono wave to this power. Returns false, and does nothing, if it is silent.
bool SetPower(double power, Wave *wave);

}  // namespace jebena
