#pragma once

#include <functional>
#include <vector>

#include "train/feed/corpus.h"

// A step's batch is by_rank among the ranks, and each rank's shard into parts that fit in memory.

namespace jebena {

// `count` lists of indices into `sizes`, each ascending, whose totals are nearly equal. Some are
// empty if the sizes are too few.
std::vector<std::vector<Index>> PartitionEvenly(const std::vector<Index> &sizes, Index count);

// A batch and the bytes that it is predicted to need.
struct Part {
  Batch batch;
  Index peak;
};

// Parts whose peaks are at most `room`, except for single utterances.
std::vector<Part> SplitToFit(Part whole, Index budget,
                             const std::function<Index(const Batch &)> &peak_of_part);

// The examples for which `fits` is false, ascending. It is asked about few of them, on the ground
// that more frames and more tokens never need less memory.
std::vector<Index> FindTooLarge(const std::vector<Corpus::Extent> &extents,
                                const std::function<bool(Index example)> &fits);

}  // namespace jebena
