#pragma once

#include "device/cpu/cpu_blocks.h"

namespace jebena {

// A linear layer in float32, which keeps no copy of `weight` [outputs, inputs], so a mapped file
// serves as it is. A row's result has the same bits with any number of threads, and in any batch of
// more than 4 rows.
// Very few rows are summed in another order. That choice follows `rows_of_one`, the most that one
// utterance has, so that the chunks of streams round alike whether or not they share a batch.
void LinearOnCpu(const LinearProblem &problem, const float *weight, Index rows_of_one);
inline void LinearOnCpu(const LinearProblem &problem, const float *weight) {
  LinearOnCpu(problem, weight, problem.num_rows);
}

}  // namespace jebena
