#pragma once

#include <functional>

#include "base/index.h"

namespace jebena {

// y = x w' + bias, on the host. The weights come separately, since their type varies.
struct LinearProblem {
  const float *x;     // [num_rows, num_inputs]
  const float *bias;  // [num_outputs], or null.
  float *y;           // [num_rows, num_outputs]
  Index num_rows, num_inputs, num_outputs;
};

// The part of y that one thread computes at a time.
struct LinearBlock {
  Index first_row, num_rows, first_output, end_output;
};

// Covers y with blocks, in parallel. They start at multiples of 16 rows and of `output_step`
// outputs, and have about `max_rows` rows at most. They depend on the number of threads.
void ForEachBlock(const LinearProblem &problem, Index max_rows, Index output_step,
                  const std::function<void(const LinearBlock &)> &compute);

}  // namespace jebena
