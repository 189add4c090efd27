#pragma once

#include <optional>

#include "device/readback.h"
#include "nn/activations.h"
#include "nn/context.h"
#include "nn/linear.h"
#include "nn/parameters.h"

// Ops together with their parameters, under icefall's names, and with their random decisions.

namespace jebena {

// `weight` of the given shape, and `bias` of its first size. Both are uniform in +-1/sqrt(fan-in),
// or, given a `scale`, in +-scale/sqrt(fan-in) and +-0.1 scale.
struct Weights {
  Weights(const Scope &scope, const Shape &shape, std::optional<float> scale = {});

  Tensor weight, bias;
};

struct LinearLayer : Weights {
  using Weights::Weights;
  Tensor operator()(const Tensor &x) const { return Linear(x, weight, bias); }
  Tensor operator()(const Recomputed &x) const { return Linear(x, weight, bias); }
};

class BiasNormLayer {
 public:
  BiasNormLayer(const Scope &scope, Index dim);
  Tensor operator()(const Tensor &x, const Context &context) const;

 private:
  Site site_;
  Tensor log_scale_, bias_;
};

class BypassLayer {
 public:
  // `skip` is the probability that an utterance goes round the bypassed part altogether.
  BypassLayer(const Scope &scope, Index dim, Schedule skip = 0);
  Tensor operator()(const Tensor &before, const Tensor &after, const Context &context) const;

 private:
  Site limit_site_, skip_site_;
  Schedule skip_;
  Tensor scale_;
};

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
