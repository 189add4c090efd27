#pragma once

#include "loss/prune_windows.h"

// Every loss is float32 [utterances], and its incoming gradient is a weight per utterance. An
// utterance with no path has the loss +infinity and the gradient 0.

namespace jebena {

// -log of the summed probability of the paths inside the windows. The log-softmax is included.
// logits: [cells, V]. Move them in, and their gradient is written over them.
Tensor PrunedTransducerLoss(Tensor logits, const PruneWindows &windows, const Labels &labels,
                            const TransducerOptions &options);

}  // namespace jebena
