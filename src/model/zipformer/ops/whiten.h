#pragma once

#include "nn/ops/activations.h"

namespace jebena {

struct WhitenSettings {
  Index num_groups;  // Of consecutive channels, each with a covariance of its own.
  float limit;     // On the metric: mean squared eigenvalue / squared mean eigenvalue, 1 if white.
  float strength;  // The norm of the push, as a share of the gradient's.
  bool skips_if_below_limit = false;  // If `result` says so of the last call.
};

// If the channels' metric is at or above the limit, adds the metric's gradient to theirs (see
// balancer.h). `result`, float32 [2], receives 1 if it was below the limit, else 0; and the metric.
void Whiten(const Channels &input, const WhitenSettings &settings, const Tensor &result);

}  // namespace jebena
