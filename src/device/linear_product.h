#pragma once

#include <variant>

#include "device/bfloat16_matrix.h"
#include "device/gemm.h"
#include "device/int8_matrix.h"
#include "device/row_function.h"

namespace jebena {

// A linear layer's weights [outputs, inputs] as its product reads them. Every device takes them as
// they are stored, which for float32 on the CPU is in the model's file. The CPU also takes them in
// lower precision, and then rounds the inputs to match.
struct PackedWeight {
  std::variant<MatrixRef, Bfloat16Matrix, Int8Matrix> matrix;

  bool IsLowPrecision() const { return !std::holds_alternative<MatrixRef>(matrix); }
  // The floats that weights in low precision stand for.
  std::vector<float> Unpack() const;
};

// y = x weight' + bias, with no gradient. A row's result has the same bits with any number of
// threads. In low precision it has them in any batch, and in float32 as LinearOnCpu describes.
struct LinearProduct {
  MatrixRef x, y;  // Neither has gaps between its rows.
  const PackedWeight *weight = nullptr;
  const float *bias = nullptr;
  Index rows_of_one = 0;  // The most rows that one utterance has.

  // Weights in low precision can take over the ops on either side, which saves passes over memory.
  RowFunction compute_x{};          // If it is set, x gives only the shape.
  const float *residual = nullptr;  // If it is set, y = residual + scale (x weight' + bias).
  float scale = 1;
};

}  // namespace jebena
