#include "device/cpu/cpu_linear.h"

#include <algorithm>

#include "device/cpu/cpu_gemm.h"
#include "device/cpu/cpu_product.h"
#include "device/cpu/cpu_transpose.h"
#include "device/cpu/thread_scratch.h"

// The usual kernel lays its vectors along the outputs, and so must transpose the weights. Here they
// lie along the rows, and each weight is broadcast. It is then x that is transposed, into panels of
// [inputs, a few rows], and y that is transposed back: both are far smaller than the weights when
// rows are few.

namespace jebena {
namespace {

// With this many rows or more, it is faster to pack the weights into panels.
constexpr Index kManyRows = 200;
constexpr Index kStrip = 24;               // Outputs between transpositions of the sums.
constexpr Index kBlockBytes = 192 * 1024;  // Of x, to stay in the second-level cache.

struct FloatBlock {
  LinearProblem problem;
  const float *weight;
  LinearBlock block;
  Index depth = TermsAtOnce(problem.num_inputs);  // So that it rounds as MultiplyPart does.

  // Adds the terms of the inputs begin..end-1 to sums [kOutputs, kVectors x kLanes], of the outputs
  // from `first` on. The last output stands in for those past it.
  template <Index kLanes, Index kVectors, Index kOutputs>
  JEBENA_INLINE void AddTerms(const float *panel, Index first, Index begin, Index end,
                              float *sums) const {
    using Floats = typename Vectors<kLanes>::Floats;
    const Index num_inputs = problem.num_inputs;
    const auto output = [&](Index o) { return std::min(first + o, problem.num_outputs - 1); };
    const float *rows[kOutputs];
    Floats totals[kOutputs][kVectors] = {};
#pragma GCC unroll 8
    for (Index o = 0; o < kOutputs; ++o) rows[o] = weight + output(o) * num_inputs;
#pragma GCC unroll 4
    for (Index k = begin; k < end; ++k) {
      Prefetch(rows[0], (kStrip * num_inputs + kOutputs * k) * Index{sizeof(float)});
      Floats inputs[kVectors];
#pragma GCC unroll 2
      for (Index v = 0; v < kVectors; ++v)
        LoadVector(panel + (k * kVectors + v) * kLanes, &inputs[v]);
#pragma GCC unroll 8
      for (Index o = 0; o < kOutputs; ++o) {
#pragma GCC unroll 2
        for (Index v = 0; v < kVectors; ++v) totals[o][v] += inputs[v] * rows[o][k];
      }
    }
#pragma GCC unroll 8
    for (Index o = 0; o < kOutputs; ++o) {
      const float bias = problem.bias != nullptr ? problem.bias[output(o)] : 0.0f;
#pragma GCC unroll 2
      for (Index v = 0; v < kVectors; ++v) {
        float *place = sums + (o * kVectors + v) * kLanes;
        Floats so_far = Floats{} + bias;
        if (begin > 0) LoadVector(place, &so_far);
        StoreVector(totals[o][v] + so_far, place);
      }
    }
  }

  template <Index kLanes, Index kVectors, Index kOutputs>
  JEBENA_INLINE void ComputeStrip(const float *panel, Index row, Index first) const {
    constexpr Index kHeight = kLanes * kVectors;
    alignas(64) float sums[kStrip * kHeight];
    const Index count = std::min(kStrip, block.end_output - first);
    for (Index o = 0; o < count; o += kOutputs) {
      for (Index k = 0; k == 0 || k < problem.num_inputs; k += depth)
        AddTerms<kLanes, kVectors, kOutputs>(
            panel, first + o, k, std::min(k + depth, problem.num_inputs), sums + o * kHeight);
    }
    Transpose<kLanes>(sums, kHeight, count, std::min(kHeight, block.num_rows - row),
                      problem.y + (block.first_row + row) * problem.num_outputs + first,
                      problem.num_outputs);
  }

  template <Index kLanes>
  JEBENA_INLINE void Run() const {
    constexpr Index kHeight = 2 * kLanes;  // Of a panel; the last may have half.
    // The largest tile that fits in the registers.
    constexpr Index kOutputs = kLanes == 16 ? 8 : 6;
    const Index num_inputs = problem.num_inputs, num_rows = block.num_rows;
    auto *panels = static_cast<float *>(
        ThreadScratch(RoundUp(num_rows, kLanes) * num_inputs * Index{sizeof(float)}));
    for (Index row = 0; row < num_rows; row += kHeight) {
      const Index count = std::min(kHeight, num_rows - row), height = RoundUp(count, kLanes);
      float *panel = panels + row * num_inputs;
      if (count < height) std::fill_n(panel, height * num_inputs, 0.0f);
      Transpose<kLanes>(problem.x + (block.first_row + row) * num_inputs, num_inputs, count,
                        num_inputs, panel, height);
    }
    for (Index first = block.first_output; first < block.end_output; first += kStrip) {
      Index row = 0;
      for (; row + kLanes < num_rows; row += kHeight)
        ComputeStrip<kLanes, 2, kOutputs>(panels + row * num_inputs, row, first);
      if (row < num_rows) ComputeStrip<kLanes, 1, 8>(panels + row * num_inputs, row, first);
    }
  }
};

// For too few rows to fill a vector, as in a search: the vectors lie along the inputs.
struct FewRowsBlock {
  static constexpr Index kMaxRows = 4;
  LinearProblem problem;
  const float *weight;
  LinearBlock block;

  template <Index kLanes, Index kRows, Index kOutputs>
  JEBENA_INLINE void ComputeTile(Index row, Index first) const {
    using Floats = typename Vectors<kLanes>::Floats;
    const Index num_inputs = problem.num_inputs, whole_inputs = num_inputs / kLanes * kLanes;
    const auto output = [&](Index o) { return std::min(first + o, block.end_output - 1); };
    Floats totals[kOutputs][kRows] = {};
    for (Index k = 0; k < whole_inputs; k += kLanes) {
#pragma GCC unroll 8
      for (Index o = 0; o < kOutputs; ++o) {
        Floats w, x;
        LoadVector(weight + output(o) * num_inputs + k, &w);
        Prefetch(weight + output(o) * num_inputs + k, kOutputs * num_inputs * Index{sizeof(float)});
#pragma GCC unroll 4
        for (Index r = 0; r < kRows; ++r) {
          LoadVector(problem.x + (row + r) * num_inputs + k, &x);
          totals[o][r] += w * x;
        }
      }
    }
#pragma GCC unroll 8
    for (Index o = 0; o < kOutputs; ++o) {
#pragma GCC unroll 4
      for (Index r = 0; r < kRows; ++r) Finish(totals[o][r], row + r, output(o), whole_inputs);
    }
  }

  template <Index kLanes, Index kRows, Index kOutputs>
  JEBENA_INLINE void ComputeRows() const {
    const Index end = block.first_row + block.num_rows;
    for (Index first = block.first_output; first < block.end_output; first += kOutputs) {
      Index row = block.first_row;
      for (; row + kRows <= end; row += kRows) ComputeTile<kLanes, kRows, kOutputs>(row, first);
      for (; row < end; ++row) ComputeTile<kLanes, 1, kOutputs>(row, first);
    }
  }

  template <class Floats>
  JEBENA_INLINE void Finish(const Floats &totals, Index row, Index output, Index next_input) const {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): Floats may be a Quad.
    Quad parts[sizeof(Floats) / sizeof(Quad)], quad{};
    StoreVector(totals, parts);
    for (const Quad &part : parts) quad += part;
    float sum = (quad[0] + quad[2]) + (quad[1] + quad[3]);
    for (Index k = next_input; k < problem.num_inputs; ++k)
      sum += problem.x[row * problem.num_inputs + k] * weight[output * problem.num_inputs + k];
    problem.y[row * problem.num_outputs + output] =
        sum + (problem.bias != nullptr ? problem.bias[output] : 0.0f);
  }

  template <Index kLanes>
  JEBENA_INLINE void Run() const {
    if (block.num_rows == 1) return ComputeRows<kLanes, 1, 4>();
    if (block.num_rows == 2) return ComputeRows<kLanes, 2, 4>();
    if (block.num_rows == kMaxRows) return ComputeRows<kLanes, kMaxRows, 2>();
    ComputeRows<kLanes, 3, 3>();
  }
};

}  // namespace

void LinearOnCpu(const LinearProblem &problem, const float *weight, Index rows_of_one) {
  const bool is_few = rows_of_one <= FewRowsBlock::kMaxRows;
  if (problem.num_rows >= kManyRows && !is_few) {
    const auto matrix = [](const float *data, Index num_rows, Index num_cols) {
      return MatrixRef{const_cast<float *>(data), ElementType::kFloat32, num_rows, num_cols,
                       num_cols};
    };
    return MultiplyOnCpu({{matrix(problem.x, problem.num_rows, problem.num_inputs),
                           matrix(weight, problem.num_outputs, problem.num_inputs).Transposed(),
                           matrix(problem.y, problem.num_rows, problem.num_outputs),
                           /*accumulate=*/false, problem.bias}});
  }
  const Index row_bytes = std::max<Index>(problem.num_inputs, 1) * Index{sizeof(float)};
  ForEachBlock(problem, std::clamp<Index>(kBlockBytes / row_bytes, 64, 256), kStrip,
               [&](const LinearBlock &block) {
                 if (is_few) return RunVectorized(FewRowsBlock{problem, weight, block});
                 RunVectorized(FloatBlock{problem, weight, block});
               });
}

}  // namespace jebena
