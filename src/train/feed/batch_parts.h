#pragma once

#include <functional>
#include <vector>

#include "train/feed/corpus.h"

// A step's batch is divided into a shard for each rank, and each shard into parts (micro-batches)
// that fit in memory.

namespace jebena {

// `count` lists of indices into `sizes`, each ascending, whose totals are nearly equal. Some are
// empty if the sizes are too few.
std::vector<std::vector<Index>> PartitionEvenly(const std::vector<Index> &sizes, Index count);

// A batch and the bytes that it is predicted to need.
struct Part {
  Batch batch;
  Index peak;
};

// Parts whose peaks are at most `budget`, except for single utterances.
std::vector<Part> SplitToFit(Part whole, Index budget,
                             const std::function<Index(const Batch &)> &peak_of_part);

// The examples for which `fits` is false, ascending. It is called for few of them, since more
// frames and more tokens never need less memory.
std::vector<Index> FindTooLarge(const std::vector<Corpus::Extent> &extents,
                                const std::function<bool(Index example)> &fits);

}  // namespace jebena
