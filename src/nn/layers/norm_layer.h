#pragma once

#include <string>

#include "device/row_function.h"
#include "nn/ops/batch_norm.h"
#include "nn/parameters.h"

namespace jebena {

enum class NormKind { kLayer, kBatch };

class NormLayer {
 public:
  NormLayer(const Scope &scope, Index dim, NormKind kind = NormKind::kLayer);
  Tensor operator()(const Tensor &x, const Context &context) const;
  // The same for InferLinear. It must be a layer norm.
  RowFunction Rows(const Tensor &x) const;

  // Such tensors are stored and averaged with the parameters, but no optimiser may change them.
  static bool IsRunningStatistic(const std::string &name);

 private:
  Tensor weight_, bias_;
  ChannelStatistics
      running_;  // Of batch norm alone. If they are constants, training uses them too.
};

}  // namespace jebena
