#pragma once

#include <memory>

#include "device/readback.h"
#include "nn/context.h"
#include "nn/ops/activations.h"
#include "nn/parameters.h"

namespace jebena {

// Calls Balance (balancer.h) on some training batches.
class Balancer {
 public:
  struct Limits {
    Schedule min_positive, max_positive, min_abs, max_abs;
  };

  Balancer(const Scope &scope, Limits limits, Schedule probability = {{0, 0.5}, {8000, 0.125}});
  void operator()(const Channels &x, const Context &context) const;
  void operator()(const Tensor &x, const Context &context) const {
    (*this)(Channels::All(x), context);
  }

 private:
  Site site_;
  Limits limits_;
  Schedule probability_;
};

// Calls Whiten (whiten.h) on one training batch in 4, or one in 40 while it finds nothing to do.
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
