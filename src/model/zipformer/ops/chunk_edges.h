#pragma once

#include "tensor/tensor.h"

namespace jebena {

// The frames of a batch, divided into chunks.
struct Chunks {
  // Cuts each utterance into chunks of `chunk_size` frames; its last may be shorter.
  Chunks(const Layout &frames, Index chunk_size);

  Index size;
  Layout layout;  // Has each chunk as an utterance. None is empty.
};

// x + gain y, where the gain depends on the place i of a frame in its chunk:
//   gain(i) = 1 + scale(0, i) + scale(1, i - n + width),  a term being 0 outside 0..width-1.
// n is the chunk size, even in a last chunk that is not full. But an utterance that is shorter than
// a chunk has its own length as n, unless it `continues` an earlier part.
// x, y: [frames, channels].  scale: [2, channels, width].
Tensor AddWithEdgeGain(const Tensor &x, const Tensor &y, const Tensor &scale, const Chunks &chunks,
                       bool continues = false);

}  // namespace jebena
