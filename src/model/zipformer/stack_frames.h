#pragma once

#include <optional>

#include "model/zipformer/ops/chunk_edges.h"
#include "nn/ops/attention_layout.h"

namespace jebena {

// What the layers of a stack share in one pass.
struct StackFrames {
  AttentionLayout layout;
  Tensor offsets;                  // From EncodeOffsets.
  std::optional<Chunks> chunks{};  // In a causal model.
  Index left_frames = 0;           // Those before a chunk that a stream keeps for attention.
};

}  // namespace jebena
