#pragma once

#include "optim/optimizer.h"

namespace jebena {

struct AdamOptions {
  double beta1 = 0.9, beta2 = 0.98;
  double max_gradient_norm = 5;  // 0 turns clipping off.
  double weight_decay = 1e-6;    // Times the parameter, added to the clipped gradient.
};

// Kingma and Ba (2015), with bias correction. A gradient that is not finite counts as zero, and
// the report throws once that has happened 50 times in a row.
class Adam : public Optimizer {
 public:
  // The parameters are float32, on one device, and at least one.
  Adam(std::vector<NamedTensor> parameters, const AdamOptions &options);

  PendingReport Update(double learning_rate) override;
  std::vector<NamedTensor> State() const override;
  void Restore(const std::vector<NamedTensor> &state) override;

 private:
  std::vector<NamedTensor> parameters_;
  AdamOptions options_;
  Index num_steps_ = 0;
  Layout chunks_;  // One "utterance" per parameter, whose "frames" are its chunks.
  std::vector<Tensor> means_, mean_squares_;  // Of each parameter's gradient.
  Tensor outcome_;  // float64: the last norm, its clip factor, and the failures in a row.
};

}  // namespace jebena
