#pragma once

#include <vector>

#include "model/network.h"

namespace jebena {

// Which jobs each thread does alone. Those that would keep the others waiting, or exceed
// `largest_alone`, are left over for all threads to share.
struct ThreadShares {
  ThreadShares(const std::vector<Index> &job_sizes, int num_threads, Index largest_alone);

  std::vector<std::vector<Index>> of_thread;
  std::vector<Index> left_over;
};

// The bytes of network.Encode(features). On a CPU, each thread encodes some of the utterances
// alone. That beats sharing every op, since no thread waits and its activations stay in its cache.
Tensor EncodeSideBySide(const Network &network, std::vector<Matrix> features);

}  // namespace jebena
