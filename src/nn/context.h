#pragma once

#include <cstdint>

#include "base/random.h"
#include "nn/chunking.h"
#include "nn/schedule.h"
#include "tensor/tensor.h"

namespace jebena {

// One random decision in a model, such as a module's dropout: a hash of its name.
using Site = std::uint64_t;

class StreamBatch;

// The mode that modules run in. The default is inference on whole utterances: nothing random, no
// regulariser.
struct Context {
  bool training = false;
  double batch_count = 0;  // The progress that the regularisers' schedules follow.
  float dropout = 0;       // In the front end and the feed-forward modules.
  RandomKey key{0};        // Of the seed and the step.
  Tensor utterance_ids;  // int64 [utterances]: masks follow an utterance, not its place in a batch.
  Chunking chunking;     // For a causal Zipformer, in 50 Hz frames. In training it draws its own.
  const StreamBatch *streams = nullptr;  // If set, the input is their next chunks.
  bool recomputes_layers = false;        // A Conformer's layers keep only their inputs.
  bool updates_statistics = true;        // Batch norm's. A layer that runs again must not.

  // A schedule's value now, or 0 outside training.
  float Probability(const Schedule &schedule) const {
    return training ? schedule.At(batch_count) : 0;
  }
  // One draw for the whole batch.
  bool Chance(Site site, const Schedule &probability) const {
    return key.With(site).Uniform(0) < Probability(probability);
  }
};

}  // namespace jebena
