#pragma once

#include "device/vector_math.h"
#include "tensor/tensor.h"

// Sums over the rows of a batch take two steps: a kernel sums each fixed block of rows into a row
// of partial sums, and SumRows adds those in order. So there are no atomics and the bits are
// repeatable. batch_sums.h has the same with one launch on a GPU.

namespace jebena {

struct RowBlocks {
  Index num_rows;
  Index block_size = 32;

  Index Count() const { return DivideRoundingUp(num_rows, block_size); }
  JEBENA_INLINE Index Begin(Index block) const { return block * block_size; }
  JEBENA_INLINE Index End(Index block) const { return Min(Begin(block + 1), num_rows); }
};

// Reads the float32 `partial_sums` as rows of as many elements as `shape` has, and adds them up.
Tensor SumRows(const Tensor &partial_sums, const Shape &shape);

// The sum of each column of the activations, as float32 [columns].
Tensor ColumnSums(const Tensor &x);

// Elements per index of the first axis: channels, or bins x channels for an image.
Index FrameSize(const Tensor &x);

}  // namespace jebena
