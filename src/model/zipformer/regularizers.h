#pragma once

#include <memory>

#include "device/readback.h"
#include "model/zipformer/ops/balancer.h"
#include "nn/context.h"
#include "nn/ops/activations.h"
#include "nn/parameters.h"

namespace jebena {

// Goes linearly from `start` to `end` as the batch count goes from 0 to `until`, and stays there.
inline Schedule Ramp(double start, double end, double until) { return {{0, start}, {until, end}}; }

// The limits that a Balancer keeps each channel within. The defaults are icefall's.
struct BalancerOptions {
  // On the share of its values that are above 0.
  Schedule min_positive = 0.05, max_positive = 0.95;
  // On its mean magnitude.
  Schedule min_abs = 0.2, max_abs = 100;
  // Of being applied to a batch.
  Schedule probability = Ramp(0.5, 0.125, /*until=*/8000);

  // These stand in for designated initialisers, which C++17 lacks.
  BalancerOptions MinPositive(Schedule value) const;
  BalancerOptions MaxPositive(Schedule value) const;
  BalancerOptions MinAbs(Schedule value) const;
  BalancerOptions MaxAbs(Schedule value) const;
  BalancerOptions Probability(Schedule value) const;
};

// Calls Balance (balancer.h) on some training batches.
class Balancer {
 public:
  Balancer(const Scope &scope, BalancerOptions options);
  void operator()(const Channels &x, const Context &context) const { ForBatch(context)(x); }
  void operator()(const Tensor &x, const Context &context) const {
    (*this)(Channels::All(x), context);
  }
  // To be called on each part of the batch.
  BalanceInParts ForBatch(const Context &context) const;

 private:
  Site site_;
  BalancerOptions options_;
};

// Calls Whiten (whiten.h) on one training batch in 4, or one in 40 while its metric is below the
// limit.
class Whitener {
 public:
  Whitener(const Scope &scope, Schedule limit, float strength = 0.01f, Index num_groups = 1);
  void operator()(const Channels &x, const Context &context) const;
  void operator()(const Tensor &x, const Context &context) const {
    (*this)(Channels::All(x), context);
  }

 private:
  Site site_;
  Schedule limit_;
  float strength_;
  Index num_groups_;
  Tensor last_result_;
  std::shared_ptr<Readback<float>> known_result_;  // Of its first element, since its last change.
};

}  // namespace jebena
