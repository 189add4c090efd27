#pragma once

#include <vector>

#include "optim/optimizer.h"

namespace jebena {

class OptionSet;

struct ScaledAdamOptions {
  double beta1 = 0.9, beta2 = 0.98;
  double muon_momentum = 0.95, muon_lr_scale = 1;
  double scalar_lr_scale = 0.1;
  double param_min_rms = 1e-5, param_max_rms = 3;
  double clipping_scale = 2;  // 0 turns clipping off.
  Index clipping_update_period = 100;

  void Register(OptionSet *options);
  // Throws if a value is out of range. The optimiser calls it.
  void Validate() const;
};

// Adam whose step is proportional to each tensor's RMS, and which learns that RMS as well
// (Yao et al., "Zipformer", ICLR 2024, section 3.5). Gradients are clipped to a multiple of their
// recent median norm.
//
// With `uses_muon`, the encoder's matrices step along their orthogonalised momentum in place of
// Adam's direction (Jordan et al., "Muon", 2024), by the same share of their RMS.
class ScaledAdam : public Optimizer {
 public:
  // The parameters are float32, on one device, and at least one. Their values are first read by
  // the first step.
  ScaledAdam(std::vector<NamedTensor> parameters, const ScaledAdamOptions &options,
             bool uses_muon = false);

  // The report throws if the median of the recent norms, when next needed, is not finite.
  PendingReport Update(double learning_rate) override;

  Index NumSteps() const { return num_steps_; }

  std::vector<NamedTensor> State() const override;
  void Restore(const std::vector<NamedTensor> &state) override;

 private:
  struct ParameterState {
    Tensor exp_avg_sq, delta;  // Like the parameter.
    Tensor size;               // What the RMS is learned from.
  };

  Device &GetDevice() const { return parameters_.front().tensor.GetDevice(); }

  std::vector<NamedTensor> parameters_;
  ScaledAdamOptions options_;
  bool uses_muon_;
  Index num_steps_ = 0;
  std::vector<ParameterState> states_;
  Tensor recent_norms_, threshold_;
  Layout chunks_;  // One "utterance" per parameter, whose "frames" are its chunks.
  Tensor zero_chunk_;
};

}  // namespace jebena
