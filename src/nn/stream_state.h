#pragma once

#include <unordered_map>
#include <vector>

#include "nn/context.h"

namespace jebena {

// The caches of one stream: what a model's modules keep from one chunk to the next, each under its
// site. Nothing here takes a gradient.
struct StreamState {
  Index num_chunks = 0;  // Before the present one.
  std::unordered_map<Site, Tensor> caches;
};

// Streams that are encoded together. Utterance u of each tensor is the next chunk of stream u.
class StreamBatch {
 public:
  explicit StreamBatch(std::vector<StreamState *> streams) : streams_(std::move(streams)) {}

  // Each utterance of x, after the frames cached at `site`, which at first are none. The `count`
  // frames before the end of `chunks` take their place: x may reach further, to look ahead.
  Tensor Extend(Site site, const Tensor &x, Index count, const Layout &chunks) const;
  Tensor Extend(Site site, const Tensor &x, Index count) const {
    return Extend(site, x, count, x.GetLayout());
  }

  // The place for a value that depends on no stream, but is worth keeping; at first no tensor.
  Tensor &Slot(Site site) const { return streams_.front()->caches[site]; }
  Index NumChunks(Index utterance) const { return streams_[utterance]->num_chunks; }
  bool HasBegun() const;

 private:
  std::vector<StreamState *> streams_;
};

// Undoes Extend: of each utterance, the frames of `chunks`, from where those of `input` began.
Tensor WithoutCachedFrames(const Tensor &extended, const Layout &input, const Layout &chunks);
// Batches of one utterance each, at least one, as a single utterance. It takes no gradient.
Tensor JoinFrames(const std::vector<Tensor> &parts);

}  // namespace jebena
