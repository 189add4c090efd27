#pragma once

#include "device/log_math.h"
#include "loss/labels.h"

// What the kernels of several losses share.

namespace jebena {

// Replaces a row of logits z by scale softmax(z) - blank_count [v = 0] - label_count [v = label].
// Where the terms cancel, they do so before rounding to the storage type.
template <class Lanes, class Real>
JEBENA_DEVICE void WriteSoftmaxGradient(Lanes lanes, Real *z, Index vocab_size, float log_norm,
                                        float scale, float blank_count, Index label = kBlankToken,
                                        float label_count = 0) {
  if (scale == 0) {
    lanes.For(vocab_size, [&](Index v) { z[v] = 0; });
    return;
  }
  const float at_blank = scale * Exp(z[kBlankToken] - log_norm) - blank_count;
  const float at_label = scale * Exp(z[label] - log_norm) - label_count;
  lanes.For(vocab_size, [&](Index v) { z[v] = scale * Exp(z[v] - log_norm); });
  lanes.Once([&] {
    z[label] = at_label;
    z[kBlankToken] = at_blank;
  });
}

// One uninitialised number per frame of the layout.
inline Tensor NumberPerFrame(const Layout &layout, ElementType type = ElementType::kFloat32) {
  return Tensor::Empty(layout.GetDevice(), {layout.NumFrames()}, type, layout);
}

}  // namespace jebena
