#pragma once

#include <vector>

#include "nn/chunking.h"
#include "tensor/tensor.h"

namespace jebena {

// An AttentionLayout as kernels read it.
struct AttentionRows {
  // Rows are filled up to whole vectors, so that short utterances leave no scalar remainders.
  static constexpr Index kAlignment = 16;
  // A GPU's products have extents that this divides. Weights beyond an utterance are zero.
  static constexpr Index kPadding = 8;

  Boundaries queries, keys;
  const Index *head_offsets;
  Index num_heads;
  Chunking mask;

  struct Row {
    Index offset;    // Of its first weight.
    Index position;  // Of the query among its keys, whose last ones are the queries.
    Index num_keys, stride;
    JEBENA_INLINE Index PaddedSize() const { return RoundUp(num_keys, kPadding); }
  };

  JEBENA_INLINE Row At(Index query, Index head) const {
    const Index u = queries.UtteranceOf(query), position = query - queries.Begin(u);
    const Index size = RoundUp(keys.Length(u), kAlignment);
    const Index num_rows = RoundUp(queries.Length(u), kPadding);
    return {head_offsets[u] * num_heads + (head * num_rows + position) * size,
            position + keys.Length(u) - queries.Length(u), keys.Length(u), size};
  }
};

// The queries and keys of a batch. For a GPU, it places a [queries, keys] matrix for each utterance
// and head in one flat tensor. It depends on the frames alone, so the layers of a stack share one.
class AttentionLayout {
 public:
  // `mask` limits the keys that a query sees.
  AttentionLayout(Layout queries, Layout keys, const Chunking &mask = {});

  const Layout &Queries() const { return queries_; }
  const Layout &Keys() const { return keys_; }
  // On a GPU, the same with each length padded.
  const Layout &PaddedQueries() const { return padded_queries_; }
  const Layout &PaddedKeys() const { return padded_keys_; }
  const Chunking &Mask() const { return mask_; }
  Index MaxRowSize() const { return RoundUp(keys_.MaxLength(), AttentionRows::kAlignment); }
  // A table over the offsets key - query has NumOffsets() rows, and offset 0 in ZeroOffsetRow().
  Index ZeroOffsetRow() const { return keys_.MaxLength() > 0 ? keys_.MaxLength() - 1 : 0; }
  Index NumOffsets() const { return ZeroOffsetRow() + MaxRowSize(); }

  // Uninitialised activations, [heads x elements per head].
  Tensor Allocate(Index num_heads) const;
  Tensor Zeros(Index num_heads) const;
  // With its padding.
  MatrixRef Head(const Tensor &weights, Index num_heads, Index utterance, Index head) const;
  AttentionRows OnDevice(Index num_heads) const;

 private:
  Layout queries_, keys_, padded_queries_, padded_keys_;
  Chunking mask_;
  std::vector<Index> head_offsets_;  // [utterances + 1]: elements before each, with one head.
  Tensor device_head_offsets_;
};

}  // namespace jebena
