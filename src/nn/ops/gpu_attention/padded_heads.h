#pragma once

#include "nn/ops/activations.h"
#include "nn/ops/attention_layout.h"

namespace jebena {

// A factor or result of attention's products on a GPU. cuBLAS's grouped kernel wants extents that 8
// divides, so each utterance and each head is filled up with zeros. Nothing here takes a gradient.
class PaddedHeads {
 public:
  PaddedHeads() = default;
  // Uninitialised. `padded` is one of an AttentionLayout's.
  PaddedHeads(const Layout &padded, Index num_heads, Index dim);
  // A copy of x.
  PaddedHeads(const Layout &padded, Index num_heads, const Channels &x);

  PaddedHeads EmptyLike() const { return {values_.GetLayout(), num_heads_, dim_}; }
  void CopyTo(const Channels &x) const;

  // [padded frames, heads x padded dim]
  const Tensor &Values() const { return values_; }
  Index NumHeads() const { return num_heads_; }
  Index Dim() const { return dim_; }
  MatrixRef Head(Index utterance, Index head) const;

 private:
  Tensor values_;
  Index num_heads_ = 0, dim_ = 0;
};

namespace kernels {

// Relates the rows of PaddedHeads to the frames.
struct PaddedFrames {
  Boundaries frames, padded;

  // -1 for a row of padding.
  JEBENA_INLINE Index FrameOf(Index row) const {
    const Index u = padded.UtteranceOf(row), position = row - padded.Begin(u);
    return position < frames.Length(u) ? frames.Begin(u) + position : -1;
  }
};

}  // namespace kernels
}  // namespace jebena
