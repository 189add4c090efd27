#include "optim/optimizer_options.h"

#include "base/option_range.h"
#include "base/option_set.h"

namespace jebena {

void OptimizerOptions::Register(OptionSet *options) {
  options->RegisterChoice("optimizer", &kind,
                          {{"scaled-adam", OptimizerKind::kScaledAdam},
                           {"muon", OptimizerKind::kMuon},
                           {"adam", OptimizerKind::kAdam}},
                          "Also sets the defaults of the learning rate");
  ScaledAdamOptions::Register(options);
  options->Register("max-gradient-norm", &max_gradient_norm,
                    "For adam: clip the gradient to this norm; 0 for never");
  options->Register("weight-decay", &weight_decay,
                    "For adam: this times each parameter is added to its gradient");
}

void OptimizerOptions::Check() const {
  Validate();
  CheckOptionRange("max-gradient-norm", max_gradient_norm, 0, 1e30);
  CheckOptionRange("weight-decay", weight_decay, 0, 1);
}

std::unique_ptr<Optimizer> OptimizerOptions::MakeOptimizer(
    std::vector<NamedTensor> parameters) const {
  if (kind != OptimizerKind::kAdam)
    return std::make_unique<ScaledAdam>(std::move(parameters), *this, kind == OptimizerKind::kMuon);
  return std::make_unique<Adam>(std::move(parameters),
                                AdamOptions{beta1, beta2, max_gradient_norm, weight_decay});
}

}  // namespace jebena
