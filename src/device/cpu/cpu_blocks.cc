#include "device/cpu/cpu_blocks.h"

#include <algorithm>

#include "base/parallel.h"

namespace jebena {

void ForEachBlock(const LinearProblem &problem, Index max_rows, Index output_step,
                  const std::function<void(const LinearBlock &)> &compute) {
  constexpr Index kRowStep = 16;
  constexpr Index kMinRowsPerThread = 64;     // Each block reads all of its weights anew,
  constexpr Index kMinOutputsPerThread = 64;  // and rearranges all of its inputs.
  // Less work than this is not worth waking a thread for.
  constexpr double kProductsPerThread = 4e5;
  const Index num_rows = problem.num_rows, num_outputs = problem.num_outputs;
  if (num_rows == 0 || num_outputs == 0) return;
  // With few rows, the time goes into reading the weights.
  const double products = 1.0 * std::max<Index>(num_rows, 4) * problem.num_inputs * num_outputs;
  const auto num_threads =
      static_cast<Index>(std::clamp<double>(products / kProductsPerThread, 1, NumThreads()));

  const Index row_steps = DivideRoundingUp(num_rows, kRowStep);
  const Index output_steps = DivideRoundingUp(num_outputs, output_step);
  Index row_parts = std::max(DivideRoundingUp(row_steps, std::max<Index>(max_rows / kRowStep, 1)),
                             std::min(num_threads, num_rows / kMinRowsPerThread));
  if (row_parts > num_threads) row_parts = std::min(RoundUp(row_parts, num_threads), row_steps);
  const Index output_parts = std::clamp<Index>(
      std::min(num_threads / row_parts, num_outputs / kMinOutputsPerThread), 1, output_steps);

  const auto row = [&](Index part) {
    return std::min(row_steps * part / row_parts * kRowStep, num_rows);
  };
  const auto output = [&](Index part) {
    return std::min(output_steps * part / output_parts * output_step, num_outputs);
  };
  ParallelFor(row_parts * output_parts, 1, [&](Index begin, Index end) {
    for (Index block = begin; block < end; ++block) {
      const Index i = block / output_parts, j = block % output_parts;
      compute({row(i), row(i + 1) - row(i), output(j), output(j + 1)});
    }
  });
}

}  // namespace jebena
