#pragma once

#include <cmath>

#include "device/launch.h"
#include "loss/labels.h"

// What the kernels of several losses share.

namespace jebena {

constexpr double kLogZero = -HUGE_VAL;
// A task_size for Launch: a node of a recursion costs about as much as this many plain elements.
constexpr Index kNodeCost = 32;

// log(e^term(0) + ... + e^term(count - 1)), for float terms. The sum is taken in blocks, since one
// float sum of 20,000 terms can be off by 1e-4.
template <class Lanes, class Term>
JEBENA_DEVICE float LogSumExp(Lanes lanes, Index count, Term term) {
  constexpr Index kBlock = 512;
  const float largest = lanes.Largest(count, term);
  double sum = 0;
  for (Index first = 0; first < count; first += kBlock) {
    sum += lanes.Sum(Min(count - first, Index{kBlock}),
                     [&](Index j) { return Exp(term(first + j) - largest); });
  }
  return largest + logf(static_cast<float>(sum));
}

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
