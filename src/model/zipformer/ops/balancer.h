#pragma once

#include <memory>

#include "nn/ops/activations.h"

// Zipformer's regularisers leave the forward pass alone and change the gradient that a tensor gets
// from its later uses. Their statistics run over all rows of the batch.

namespace jebena {

struct BalancerLimits {
  float min_positive, max_positive;  // On the share of a channel's values that are above 0.
  float min_abs, max_abs;            // On its mean magnitude.
};

// Adds 4% of the gradient's magnitude in the direction that brings a channel back within limits.
// For an image, `x` must be all channels.
void Balance(const Channels &x, const BalancerLimits &limits);

// Balance, for a batch that comes in parts: the statistics run over all of them. The default does
// nothing.
class BalanceInParts {
 public:
  BalanceInParts() = default;
  explicit BalanceInParts(const BalancerLimits &limits);

  void operator()(const Channels &part) const;

 private:
  struct Statistics;
  std::shared_ptr<Statistics> statistics_;
};

}  // namespace jebena
