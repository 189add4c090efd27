#pragma once

#include "device/vector_math.h"

namespace jebena::kernels {

// A function's value and slope both follow from x and e = Exponential(x).
struct SwooshFunction {  // softplus(z) = max(z, 0) + ln(1 + e^-|z|)
  float shift, offset;
  JEBENA_INLINE float Exponential(float x) const { return Decay(x - shift); }
  JEBENA_INLINE float Value(float x, float e) const {
    return Log1pOfFraction(e) + (Max(x - shift, 0.0f) - (0.08f * x + offset));
  }
  // sigmoid(z) = 1/2 + sign(z) (1 / (1 + e) - 1/2)
  JEBENA_INLINE float Slope(float x, float e) const {
    return copysignf(Quotient(1, 1 + e) - 0.5f, x - shift) + (0.5f - 0.08f);
  }
};

struct IdentityFunction {
  JEBENA_INLINE float Exponential(float /*x*/) const { return 0; }
  JEBENA_INLINE float Value(float x, float /*e*/) const { return x; }
  JEBENA_INLINE float Slope(float /*x*/, float /*e*/) const { return 1; }
};

struct ReluFunction : IdentityFunction {
  JEBENA_INLINE float Value(float x, float /*e*/) const { return Max(x, 0.0f); }
  JEBENA_INLINE float Slope(float x, float /*e*/) const { return x > 0 ? 1.0f : 0.0f; }
};

struct SigmoidFunction {
  JEBENA_INLINE float Exponential(float x) const { return QuickExp(-x); }
  JEBENA_INLINE float Value(float /*x*/, float e) const { return Quotient(1, 1 + e); }
  JEBENA_INLINE float Slope(float x, float e) const { return Value(x, e) * (1 - Value(x, e)); }
};

struct SwishFunction : SigmoidFunction {
  JEBENA_INLINE float Value(float x, float e) const { return Quotient(x, 1 + e); }
  JEBENA_INLINE float Slope(float x, float e) const {
    const float gate = Quotient(1, 1 + e);
    return gate * (1 + x * (1 - gate));
  }
};

struct TanhFunction {
  JEBENA_INLINE float Exponential(float x) const { return QuickExp(2 * x); }
  JEBENA_INLINE float Value(float /*x*/, float e) const { return 1 - Quotient(2, 1 + e); }
  JEBENA_INLINE float Slope(float x, float e) const { return 1 - Value(x, e) * Value(x, e); }
};

}  // namespace jebena::kernels
