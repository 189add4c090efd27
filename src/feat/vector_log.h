#pragma once

#include <cstdint>

#include "device/element.h"

namespace jebena {

// ln x for a positive, normal x, in a form that vectorises; infinity and NaN give NaN. The error is
// 3 units in the last place if Real is float. If it is double, only the final rounding counts.
template <class Real>
JEBENA_INLINE float VectorLog(float x) {
  // x = 2^n m, with m within a factor sqrt(2) of 1, and ln m = 2 atanh((m - 1) / (m + 1)).
  constexpr std::uint32_t kRootOfHalf = 0x3f3504f3;
  const std::uint32_t offset = BitCast<std::uint32_t>(x) - kRootOfHalf;
  const auto n = static_cast<Real>(static_cast<std::int32_t>(offset) >> 23);
  const Real m = BitCast<float>((offset & 0x7fffff) + kRootOfHalf);
  const Real s = (m - 1) / (m + 1), square = s * s;
  Real series = Real{2} / 9;
  if (sizeof(Real) > sizeof(float)) series += square * (Real{2} / 11 + square * (Real{2} / 13));
  series = series * square + Real{2} / 7;
  series = series * square + Real{2} / 5;
  series = series * square + Real{2} / 3;
  series = series * square + 2;
  return static_cast<float>(series * s + n * static_cast<Real>(0.6931471805599453)) + 0 * x;
}

}  // namespace jebena
