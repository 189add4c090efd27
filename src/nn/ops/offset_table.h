#pragma once

#include <functional>
#include <mutex>

#include "nn/ops/attention_layout.h"

namespace jebena {

// position_weight e(r) for consecutive offsets r, which include all of a layout's.
struct OffsetTable {
  Tensor values;  // float32 [offsets, heads x position_dim]; on a GPU, its transpose.
  Index zero_offset = 0;
};

// offsets: e(r), [offsets, dim], with r = 0 in row `zero_offset`.
OffsetTable ProjectOffsets(const Tensor &offsets, Index zero_offset, const Tensor &position_weight);

// The table of one constant weight. It does not depend on the audio, so the longest so far is kept
// from batch to batch, up to 8 MiB. Threads may share one.
class KeptOffsets {
 public:
  // project(is_first) is called if the kept table is too short for the layout. `is_first` says that
  // none is kept yet.
  OffsetTable For(const AttentionLayout &layout, const std::function<OffsetTable(bool)> &project);

 private:
  std::mutex mutex_;
  OffsetTable kept_;
};

}  // namespace jebena
