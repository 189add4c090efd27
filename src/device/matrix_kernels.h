#pragma once

#include "device/device.h"

namespace jebena {

// Copies a float32 matrix into a bfloat16 one. Neither is transposed.
void CopyRounding(Device &device, const MatrixRef &from, const MatrixRef &to);

struct SpanToRound {
  const float *from;
  Bfloat16 *to;
  Index count;
};

// The same for many arrays, in one launch on a GPU.
void RoundSpans(Device &device, const std::vector<SpanToRound> &spans);

// On a GPU, the sum of each column of a matrix that is not transposed.
void SumMatrixColumns(Device &device, const MatrixRef &matrix, float *sums);

// Sets c to what the product is added to: the old value or zero, plus the bias if there is one.
void StartProduct(Device &device, const Gemm &product);

}  // namespace jebena
