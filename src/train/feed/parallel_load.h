#pragma once

#include <optional>
#include <vector>

#include "train/feed/corpus.h"

namespace jebena {

// The most utterances that are read at once, since each holds its audio meanwhile.
inline constexpr Index kMaxLoadingThreads = 16;

// What corpus.Load gives, bit for bit, with the utterances shared among ParallelFor's threads.
Batch LoadInParallel(const Corpus &corpus, const std::vector<Index> &planned,
                     std::optional<Index> step, const DeviceTraits &device = {});

}  // namespace jebena
