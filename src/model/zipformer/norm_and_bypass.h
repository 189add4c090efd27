#pragma once

#include "nn/context.h"
#include "nn/parameters.h"

namespace jebena {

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
  // `skip` is the probability that an utterance skips the bypassed part (layer skip).
  BypassLayer(const Scope &scope, Index dim, Schedule skip = 0);
  Tensor operator()(const Tensor &before, const Tensor &after, const Context &context) const;

 private:
  Site limit_site_, skip_site_;
  Schedule skip_;
  Tensor scale_;
};

}  // namespace jebena
