#pragma once

#include "device/element.h"

namespace jebena {

// A block of a row-major matrix in device memory, possibly read as its transpose.
struct MatrixRef {
  void *data = nullptr;
  ElementType type = ElementType::kFloat32;
  Index num_rows = 0, num_cols = 0;  // As read, that is, after any transposition.
  Index stride = 0;                  // Elements between the rows as stored.
  bool transposed = false;
  // With kBfloat16 or kTf32, a product rounds its factors to that, however they are stored.
  ElementType precision = ElementType::kFloat32;

  bool IsReadAsBfloat16() const {
    return type == ElementType::kBfloat16 || precision == ElementType::kBfloat16;
  }
  void *At(Index row, Index col) const {
    return static_cast<char *>(data) +
           (transposed ? col * stride + row : row * stride + col) * ElementSize(type);
  }
  MatrixRef Transposed() const {
    return {data, type, num_cols, num_rows, stride, !transposed, precision};
  }
  MatrixRef Rows(Index first, Index count) const;
  MatrixRef Cols(Index first, Index count) const {
    return Transposed().Rows(first, count).Transposed();
  }
};

// c = a b, plus the old c if `accumulate`, plus `bias` in every row if given. Any size may be 0.
// Sums are taken in float32.
struct Gemm {
  MatrixRef a, b, c;  // c is not transposed.
  bool accumulate = false;
  const float *bias = nullptr;
  // For a GPU, with a transposed and no bias: receives the sum of each row of a. Where c is the
  // gradient of a layer's weight, that is the gradient of its bias.
  float *bias_gradient = nullptr;

  // Whether both factors are rounded to bfloat16.
  bool IsInBfloat16() const {
    return a.IsReadAsBfloat16() || b.IsReadAsBfloat16() || c.type == ElementType::kBfloat16;
  }
  double Flops() const { return 2.0 * c.num_rows * c.num_cols * a.num_cols; }
};

}  // namespace jebena
