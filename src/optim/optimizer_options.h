#pragma once

#include <memory>

#include "optim/adam.h"
#include "optim/scaled_adam.h"

namespace jebena {

enum class OptimizerKind { kScaledAdam, kMuon, kAdam };

// Adam takes its betas from ScaledAdam's options.
struct OptimizerOptions : ScaledAdamOptions {
  OptimizerKind kind = OptimizerKind::kScaledAdam;
  double max_gradient_norm = AdamOptions().max_gradient_norm;
  double weight_decay = AdamOptions().weight_decay;

  void Register(OptionSet *options);
  void Check() const;

  std::unique_ptr<Optimizer> MakeOptimizer(std::vector<NamedTensor> parameters) const;
};

}  // namespace jebena
