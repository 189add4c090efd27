#include "device/int8_matrix.h"

#include <algorithm>

#include "base/error.h"
#include "base/parallel.h"
#include "device/cpu/cpu_vectors.h"
#include "device/device.h"

namespace jebena {
namespace {

// The largest magnitude that the weights of one sign reach together in a 16-bit sum.
float LargestPartialSum(const std::vector<float> &row) {
  constexpr Quad kZero{};
  Quad largest{};
  for (Index k = 0; k < Size(row); k += Int8Matrix::kGroup) {
    Quad a, b;
    LoadVector(&row[k], &a);
    LoadVector(&row[k + 4], &b);
    const Quad up = (a > kZero ? a : kZero) + (b > kZero ? b : kZero), down = up - (a + b);
    const Quad sums = Quad{up[0], up[2], down[0], down[2]} + Quad{up[1], up[3], down[1], down[3]};
    largest = sums > largest ? sums : largest;
  }
  return std::max({largest[0], largest[1], largest[2], largest[3]});
}

struct RoundRow {
  const float *row;
  Index count;
  float factor;
  std::int8_t *rounded;
  std::int32_t *sum;

  template <Index kLanes>
  JEBENA_INLINE void Run() const {
    // A copy, since the compiler must assume that storing a byte changes any member.
    const RoundRow own = *this;
    std::int32_t total = 0;
#pragma omp simd reduction(+ : total)
    for (Index k = 0; k < own.count; ++k) {
      const auto value = static_cast<std::int8_t>(NearestInteger(own.row[k] * own.factor));
      own.rounded[k] = value;
      total += value;
    }
    *sum = total;
  }
};

}  // namespace

Int8Matrix Int8Matrix::Quantize(const float *weight, Index num_outputs, Index num_inputs) {
  constexpr float kLimit = 126;  // Rounding four weights adds up to 2.
  constexpr float kSmallestScale = 1e-30f;
  JEBENA_CHECK(num_inputs <= kMaxInputs);
  Int8Matrix matrix{num_outputs, num_inputs};
  const Index height = matrix.PaddedOutputs(), width = matrix.PaddedInputs();
  const auto memory = CpuDevice().Allocate(height * (width + sizeof(float) + sizeof(std::int32_t)));
  auto *values = static_cast<std::int8_t *>(memory.get());
  auto *scales = reinterpret_cast<float *>(values + height * width);
  auto *sums = reinterpret_cast<std::int32_t *>(scales + height);

  ParallelFor(height / kPanel, 1 + 4096 / (width + 1), [&](Index begin, Index end) {
    std::vector<float> row(width);
    std::vector<std::int8_t> rounded(width);
    for (Index output = begin * kPanel; output < end * kPanel; ++output) {
      if (output < num_outputs) {
        std::copy_n(weight + output * num_inputs, num_inputs, row.begin());
      } else {
        std::fill(row.begin(), row.end(), 0.0f);
      }
      scales[output] = std::max(LargestPartialSum(row) / kLimit, kSmallestScale);
      RunVectorized(RoundRow{row.data(), width, 1 / scales[output], rounded.data(), &sums[output]});
      std::int8_t *packed = values + matrix.Offset(output, 0);
      for (Index k = 0; k < width; k += 4) std::memcpy(packed + k * kPanel, &rounded[k], 4);
    }
  });
  return {num_outputs, num_inputs, values, scales, sums, memory};
}

std::vector<float> Int8Matrix::Dequantize() const {
  std::vector<float> weight(num_outputs * num_inputs);
  for (Index output = 0; output < num_outputs; ++output) {
    for (Index k = 0; k < num_inputs; ++k)
      weight[output * num_inputs + k] = scales[output] * values[Offset(output, k)];
  }
  return weight;
}

}  // namespace jebena
