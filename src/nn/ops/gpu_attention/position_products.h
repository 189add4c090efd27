#pragma once

#include "nn/ops/gpu_attention/padded_heads.h"
#include "nn/ops/offset_table.h"

namespace jebena {

// The positional term of attention's scores as matrix products: each query with every offset of
// its utterance. That is twice the work that is needed, which pays where heads are wide, as in a
// Conformer. A query's row starts at twice the place of its weights, and has the offsets
// key - query from 1 - T upwards, for an utterance of T frames.
class PositionProducts {
 public:
  static constexpr Index kLeastDim = 16;  // Of a head.

  // The layout's keys are its queries.
  PositionProducts(const AttentionLayout &layout, Index num_heads, const Channels &queries,
                   const OffsetTable &table);

  Tensor Compute() const;
  // In the shape of the products.
  Tensor Zeros() const { return layout_.Zeros(2 * queries_.NumHeads()); }
  // Writes d_queries, and gives the table's gradient.
  Tensor Backward(const Tensor &d_products, const Channels &d_queries) const;

 private:
  // Of one utterance and head. `table` is like padded_table_.
  MatrixRef Offsets(const MatrixRef &table, Index utterance, Index head) const;
  MatrixRef Products(const Tensor &products, Index utterance, Index head) const;

  AttentionLayout layout_;
  PaddedHeads queries_;
  OffsetTable table_;
  // Activations [offsets and some rows of zeros, heads x padded dim], so any row may start a
  // factor.
  Tensor padded_table_;
};

}  // namespace jebena
