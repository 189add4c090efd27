#pragma once

#include <algorithm>

#include "device/cpu/cpu_vectors.h"
#include "device/gemm.h"

namespace jebena {

// Fetches memory into the cache, a few lines at each step, since many prefetches at once stall.
class Lookahead {
 public:
  Lookahead() = default;
  Lookahead(const void *bytes, Index count)
      : row_(static_cast<const char *>(bytes)), width_(count), rows_left_(count > 0 ? 1 : 0) {}
  // Of a block of a matrix.
  Lookahead(const MatrixRef &matrix, Index row, Index col, Index num_rows, Index num_cols)
      : row_(static_cast<const char *>(matrix.At(row, col))),
        stride_(matrix.stride * ElementSize(matrix.type)),
        width_((matrix.transposed ? num_rows : num_cols) * ElementSize(matrix.type)),
        rows_left_(matrix.transposed ? num_cols : num_rows) {
    if (stride_ % kLine != 0) width_ += kLine - 4;  // A row may end in one more line.
  }

  Index NumLines() const { return rows_left_ * DivideRoundingUp(width_, kLine); }
  void SpreadOver(Index num_steps) {
    lines_per_step_ = DivideRoundingUp(NumLines(), std::max<Index>(num_steps, 1));
  }

  JEBENA_INLINE void Step() {
    if (rows_left_ == 0) return;
    Index offset = offset_;
    for (Index line = 0; line < lines_per_step_; ++line) {
      Prefetch(row_, offset);
      offset += kLine;
      if (offset < width_) continue;
      offset = 0;
      if (--rows_left_ == 0) break;
      row_ += stride_;
    }
    offset_ = offset;
  }

 private:
  static constexpr Index kLine = 64;

  const char *row_ = nullptr;
  Index offset_ = 0, stride_ = 0, width_ = 0;  // In bytes.
  Index rows_left_ = 0, lines_per_step_ = 0;
};

}  // namespace jebena
