#pragma once

#include "loss/prune_windows.h"

namespace jebena {

// The joiner on every cell: tanh(encoder[t] + decoder[s_t + j]) weight' + bias.
// encoder: [frames, J].  decoder: [label rows, J].  weight: [V, J].  Result: [cells, V].
// The hidden layer exists for a few utterances at a time, and is computed again backward. There a
// CPU passes over the cells with no gradient, which are most once a model has learned to align.
Tensor JoinerLogits(const Tensor &encoder, const Tensor &decoder, const PruneWindows &windows,
                    const Tensor &weight, const Tensor &bias);

}  // namespace jebena
