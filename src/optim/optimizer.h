#pragma once

#include <functional>
#include <vector>

#include "tensor/named_tensor.h"

namespace jebena {

struct ClippingReport {
  double norm = 0;         // Of the gradient before clipping, as the optimiser weighs it.
  double clip_factor = 1;  // What the gradient was multiplied by.
  bool finite = true;      // If not, the step was taken with a gradient of zero.
};

// Waits for one update, and for no later work. Throws if training has diverged.
using PendingReport = std::function<ClippingReport()>;

class Optimizer {
 public:
  virtual ~Optimizer() = default;

  // Takes each parameter's gradient (zero if it has none) and changes the parameters in place. It
  // does not wait for the device.
  virtual PendingReport Update(double learning_rate) = 0;
  ClippingReport Step(double learning_rate) { return Update(learning_rate)(); }

  // All that later steps depend on, as float32, float64 and int64 tensors; valid until a step.
  virtual std::vector<NamedTensor> State() const = 0;
  // Copies in tensors with the names, shapes and types of State(), or throws. They may be those
  // of State(), overwritten.
  virtual void Restore(const std::vector<NamedTensor> &state) = 0;
};

}  // namespace jebena
