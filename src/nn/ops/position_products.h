#pragma once

#include "nn/ops/attention_layout.h"

namespace jebena {

// The positional term of attention's scores as matrix products: each query with every offset of
// its utterance. That is twice the work that is needed, which pays where heads are wide, as in a
// Conformer. A query's row starts at twice the place of its weights, and has the offsets
// key - query from 1 - T to T - 1, for an utterance of T frames.
struct PositionProducts {
  static constexpr Index kLeastDim = 16;  // Of a head.

  AttentionLayout layout;  // Its keys are its queries.
  Index num_heads;
  Index first_col;    // Of the positional queries in the projection.
  Tensor table;       // [heads x dim, offsets]
  Index zero_offset;  // Its column.

  Tensor Allocate() const { return layout.Allocate(2 * num_heads); }
  Tensor Compute(const Tensor &projection) const;
  // Writes the positional queries' part of `d_projection`, and gives the table's gradient.
  Tensor Backward(const Tensor &projection, const Tensor &d_products,
                  const Tensor &d_projection) const;
};

}  // namespace jebena
