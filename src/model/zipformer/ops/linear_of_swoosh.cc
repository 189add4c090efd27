#include "model/zipformer/ops/linear_of_swoosh.h"

#include <cmath>

#include "device/cpu/cpu_vectors.h"
#include "device/vector_math.h"
#include "nn/ops/linear_inference.h"
#include "nn/ops/residual.h"

namespace jebena {
namespace {

// softplus(z) = max(z, 0) + ln(1 + e^-|z|), and a minimax fit gives the eighth root of the latter.
struct CoarseSwoosh {
  SwooshShape shape;
  const float *x;
  float *y;
  Index count;

  template <Index kLanes>
  JEBENA_INLINE void Run() const {
    const CoarseSwoosh own = *this;  // The compiler must assume that a store changes it.
#pragma omp simd
    for (Index i = 0; i < own.count; ++i) {
      const float z = own.x[i] - own.shape.shift, a = Min(std::fabs(z), 12.0f), a2 = a * a;
      const float root = (9.55240300e-01f - 8.62631978e-02f * a) +
                         a2 * ((-5.76619263e-03f + 1.86594358e-03f * a) - 1.22863122e-04f * a2);
      const float square = root * root, fourth = square * square;
      own.y[i] = fourth * fourth + (Max(z, 0.0f) - (0.08f * own.x[i] + own.shape.offset));
    }
  }
};

}  // namespace

Tensor LinearOfSwoosh(const LinearLayer &layer, const SwooshShape &shape, Tensor x,
                      const Tensor &mask, const Tensor &residual) {
  if (mask || !TakesOverOps(layer.weight))
    return LinearPlus(layer, Swoosh(shape, std::move(x), mask), residual);
  const auto compute = [shape, values = x.Data(), width = x.NumCols()](Index first, Index count,
                                                                       float *rows) {
    RunVectorized(CoarseSwoosh{shape, values + first * width, rows, count * width});
  };
  return InferLinear({x, compute}, layer.weight, layer.bias, {residual});
}

Tensor LinearPlus(const LinearLayer &layer, const Tensor &x, const Tensor &residual) {
  if (!residual) return layer(x);
  if (!TakesOverOps(layer.weight)) return AddBranch(residual, layer(x));
  return InferLinear({x}, layer.weight, layer.bias, {residual});
}

}  // namespace jebena
