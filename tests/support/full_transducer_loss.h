#pragma once

#include <utility>

#include "loss/transducer_loss.h"

namespace jebena {

// The loss over all paths. logits: [cells of PruneWindows::Full(frames, labels), V].
inline Tensor FullTransducerLoss(Tensor logits, const Layout &frames, const Labels &labels,
                                 const TransducerOptions &options) {
  return PrunedTransducerLoss(std::move(logits), PruneWindows::Full(frames, labels), labels,
                              options);
}

}  // namespace jebena
