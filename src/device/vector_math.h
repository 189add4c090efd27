#pragma once

#include <cmath>
#include <cstdint>

#include "device/element.h"

// Float functions for kernels. GCC leaves libm calls scalar, so on the CPU these are branch-free
// polynomials that vectorise. A NaN argument gives NaN, so that divergence stays visible.

namespace jebena {

// A NaN in `a` is passed on.
template <class Number>
JEBENA_INLINE Number Min(Number a, Number b) {
  return b < a ? b : a;
}
template <class Number>
JEBENA_INLINE Number Max(Number a, Number b) {
  return a < b ? b : a;
}

#ifndef JEBENA_GPU_CODE
namespace internal {

// These loops wait on their chains of dependent steps more than on the arithmetic units. So the
// polynomials are summed as trees, and limits are applied to the bits as integers, in one cycle.

// For x from -88 to 89. e^x = 2^n e^r with |r| <= ln(2)/2. With `kExactRest` off, the relative
// error grows by |x| / 4e8.
template <bool kExactRest>
JEBENA_INLINE float ExpInRange(float x) {
  constexpr float kRounder = 0x1.8p23f + 127;  // Adding it leaves n + 127 in the low bits.
  const float shifted = x * 1.44269504f + kRounder;
  const float n = shifted - kRounder;
  const float r = kExactRest ? (x - n * 0.693359375f) + n * 2.12194440e-4f : x - n * 0.693147182f;
  const float power = BitCast<float>(BitCast<std::uint32_t>(shifted) << 23), r2 = r * r;
  const float series = (9.99999707e-01f + 4.99991491e-01f * r) +  // Minimax fit.
                       r2 * ((1.66676365e-01f + 4.18979875e-02f * r) + r2 * 8.29031764e-03f);
  return (series * r + 1) * power;
}

// The higher of x and a negative limit. A NaN with its sign bit set gives the limit.
JEBENA_INLINE float AtLeast(float x, float limit) {
  return BitCast<float>(Min(BitCast<std::uint32_t>(x), BitCast<std::uint32_t>(limit)));
}

// The lower of x and a positive limit. A NaN with its sign bit clear gives the limit.
JEBENA_INLINE float AtMost(float x, float limit) {
  return BitCast<float>(Min(BitCast<std::int32_t>(x), BitCast<std::int32_t>(limit)));
}

}  // namespace internal
#else
namespace internal {

// One instruction each on a card, good to 22 bits. Denormals count as zero.
#ifdef __CUDA_ARCH__
#define JEBENA_APPROXIMATE(instruction, exact)                   \
  float y;                                                       \
  asm(instruction ".approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(x)); \
  return y
#else
#define JEBENA_APPROXIMATE(instruction, exact) return exact
#endif
JEBENA_INLINE float RoughExp2(float x) { JEBENA_APPROXIMATE("ex2", exp2f(x)); }
JEBENA_INLINE float RoughLog2(float x) { JEBENA_APPROXIMATE("lg2", log2f(x)); }
JEBENA_INLINE float RoughReciprocal(float x) { JEBENA_APPROXIMATE("rcp", 1 / x); }
#undef JEBENA_APPROXIMATE

}  // namespace internal
#endif

// e^x, to a relative error of 3e-7. Exactly 0 below -87.7, and infinite above 88.4.
JEBENA_INLINE float Exp(float x) {
#ifdef JEBENA_GPU_CODE
  return expf(x);
#else
  const float result = internal::ExpInRange<true>(internal::AtMost(internal::AtLeast(x, -88), 89));
  return BitCast<float>(BitCast<std::int32_t>(result) | -std::int32_t{std::isnan(x)});
#endif
}

// Exp for activations. On a GPU, the relative error grows by |x| / 1e7.
JEBENA_INLINE float QuickExp(float x) {
#ifdef JEBENA_GPU_CODE
  return internal::RoughExp2(1.44269504f * x);
#else
  return Exp(x);
#endif
}

// a / b. On a GPU it is good to 22 bits, for |b| of at least 1e-37.
JEBENA_INLINE float Quotient(float a, float b) {
#ifdef JEBENA_GPU_CODE
  return a * internal::RoughReciprocal(b);
#else
  return a / b;
#endif
}

// e^-|x|, to an absolute error of 2e-7. The one function here that may lose a NaN.
JEBENA_INLINE float Decay(float x) {
#ifdef JEBENA_GPU_CODE
  return QuickExp(-fabsf(x));
#else
  const auto negative = BitCast<float>(BitCast<std::uint32_t>(x) | 0x80000000U);
  return internal::ExpInRange<false>(internal::AtLeast(negative, -88));
#endif
}

// ln(1 + x) for x in [0, 1], to an absolute error of 2e-7, or 4e-7 on a GPU.
JEBENA_INLINE float Log1pOfFraction(float x) {
#ifdef JEBENA_GPU_CODE
  return 0.693147181f * internal::RoughLog2(1 + x);
#else
  const float x2 = x * x;  // Minimax fit.
  const float low = (-4.99874038e-01f + 3.31798191e-01f * x) + x2 * -2.40730475e-01f;
  const float high =
      (1.67647187e-01f - 9.53216215e-02f * x) + x2 * (3.60839353e-02f - 6.45245415e-03f * x);
  return 9.99996423e-01f * x + x2 * (low + x2 * x * high);
#endif
}

// To an absolute error of 3e-7.
JEBENA_INLINE float Sigmoid(float x) { return Quotient(1, 1 + QuickExp(-x)); }
JEBENA_INLINE float Tanh(float x) { return 1 - Quotient(2, 1 + QuickExp(2 * x)); }

}  // namespace jebena
