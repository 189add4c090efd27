#include "optim/orthogonalize.h"

#include <cmath>
#include <utility>

#include "device/device_array.h"
#include "device/launch.h"
#include "device/profile.h"

// A Newton-Schulz iteration (Jordan et al., "Muon", 2024). With the shorter side of X as its rows
// and A = X X', the step X <- (a + b A + c A A) X takes each singular value s to a s + b s^3 +
// c s^5. That drives any s between 0 and 1 into about 0.7 to 1.2.

namespace jebena {
namespace kernels {

struct NewtonSchulzMatrix {
  float *x, *gram, *polynomial;
  Index count, side;  // The elements of x, and the rows of the two others.
};

struct ScaleToUnitRms {
  static constexpr bool kTakesBlock = true;
  const NewtonSchulzMatrix *matrices;

  JEBENA_KERNEL(Index which) {
    float *x = matrices[which].x;
    const Index count = matrices[which].count;
    const float squares = lanes.Sum(count, [&](Index i) { return x[i] * x[i]; });
    const float scale = squares > 0 ? sqrtf(static_cast<float>(count)) / sqrtf(squares) : 0;
    lanes.For(count, [&](Index i) { x[i] *= scale; });
  }
};

// `polynomial` comes holding A A.
struct NewtonSchulzPolynomial {
  static constexpr bool kTakesBlock = true;
  const NewtonSchulzMatrix *matrices;
  bool is_first;

  JEBENA_KERNEL(Index which) {
    const NewtonSchulzMatrix matrix = matrices[which];
    const Index size = matrix.side * matrix.side;
    float *p = matrix.polynomial, scale = 1;
    if (is_first) {
      // The squares of A A sum s^8, whose eighth root bounds the largest s. That is so much tighter
      // than the Frobenius norm that it saves a step.
      const float sum = lanes.Sum(size, [&](Index i) { return p[i] * p[i]; });
      scale = sum > 0 ? 1 / sqrtf(sqrtf(sqrtf(sum))) : 0;
    }
    const float square = scale * scale;
    const float a = 3.4445f * scale, b = -4.775f * scale * square;
    const float c = 2.0315f * scale * square * square;
    for (Index row = 0; row < matrix.side; ++row) {
      float *out = p + row * matrix.side;
      const float *gram = matrix.gram + row * matrix.side;
      lanes.For(matrix.side,
                [&](Index j) { out[j] = (j == row ? a : 0) + b * gram[j] + c * out[j]; });
    }
  }
};

}  // namespace kernels

void Orthogonalize(const std::vector<Tensor> &matrices) {
  if (matrices.empty()) return;
  const OpScope scope("Orthogonalize");
  Device &device = matrices.front().GetDevice();
  std::vector<Tensor> scratch;
  std::vector<kernels::NewtonSchulzMatrix> rows;
  // The steps write to a spare matrix and back in turn.
  std::vector<Gemm> grams[2], squares, steps[2];
  for (const Tensor &matrix : matrices) {
    const bool is_wide = matrix.NumRows() <= matrix.NumCols();
    const Index side = is_wide ? matrix.NumRows() : matrix.NumCols();
    const Tensor gram = Tensor::Empty(device, {side, side}), polynomial = Tensor::EmptyLike(gram);
    const Tensor spare = Tensor::EmptyLike(matrix);
    scratch.insert(scratch.end(), {gram, polynomial, spare});
    rows.push_back({matrix.Data(), gram.Data(), polynomial.Data(), matrix.NumElements(), side});
    const MatrixRef a = gram.AsMatrix(), p = polynomial.AsMatrix();
    squares.push_back({a, a, p});
    MatrixRef from = matrix.AsMatrix(), to = spare.AsMatrix();
    for (int turn = 0; turn < 2; ++turn, std::swap(from, to)) {
      grams[turn].push_back(is_wide ? Gemm{from, from.Transposed(), a}
                                    : Gemm{from.Transposed(), from, a});
      steps[turn].push_back(is_wide ? Gemm{p, from, to} : Gemm{from, p, to});
    }
  }
  const DeviceArray<kernels::NewtonSchulzMatrix> table(device, rows);
  const Index count = Size(rows), task_size = rows.front().count;

  constexpr int kNumSteps = 4;  // Even, so that the result is in place.
  Launch(device, count, task_size, kernels::ScaleToUnitRms{table.Data()});
  for (int step = 0; step < kNumSteps; ++step) {
    device.MultiplyAll(grams[step % 2]);
    device.MultiplyAll(squares);
    Launch(device, count, task_size, kernels::NewtonSchulzPolynomial{table.Data(), step == 0});
    device.MultiplyAll(steps[step % 2]);
  }
  Launch(device, count, task_size, kernels::ScaleToUnitRms{table.Data()});
}

}  // namespace jebena
