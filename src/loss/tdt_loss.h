#pragma once

#include <vector>

#include "loss/labels.h"

namespace jebena {

// The loss of NeMo's transducers over the whole lattice (tdt_lattice.h), with their joiner
//   logits(t, u) = ReLU(encoder[t] + decoder[u]) weight' + bias.
// The logits are the V tokens', and then those of any durations, each with its own softmax.
//
// Only a few numbers are kept for each of the T x (U + 1) cells. The logits exist for one chunk of
// cells at a time, and are computed again backward, where a CPU passes over the cells that no
// likely path visits.
// encoder: [frames, J].  decoder: [label rows, J].  weight: [V + durations, J].
// Result: float32 [utterances], as in transducer_loss.h.  `chunk_cells` of 0 suits the device.
Tensor TdtLoss(const Tensor &encoder, const Tensor &decoder, const Tensor &weight,
               const Tensor &bias, const Labels &labels, const std::vector<Index> &durations,
               Index chunk_cells = 0);

}  // namespace jebena
