#pragma once

#include <functional>

#include "nn/context.h"

namespace jebena {

using UtteranceFunction = std::function<Tensor(const Tensor &x, const Context &context)>;

// function(x, context), for a function that treats each utterance alone and gives it
// num_frames(its length) frames. On a CPU it runs on a few utterances at a time, in both passes, so
// that its temporaries are small and stay in the cache. A group has at most `max_frames` frames of
// x, or one utterance. Streams are not divided.
Tensor InUtteranceGroups(const Tensor &x, const Context &context, Index max_frames,
                         const std::function<Index(Index)> &num_frames,
                         const UtteranceFunction &function);

}  // namespace jebena
