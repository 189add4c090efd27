#pragma once

#include <vector>

#include "tensor/named_tensor.h"

namespace jebena {

// The running mean, in float64, of snapshots of float32 parameters.
class ModelAverage {
 public:
  // There is at least one parameter.
  explicit ModelAverage(std::vector<NamedTensor> parameters);

  // Takes a snapshot of the parameters as they are now.
  void Add();
  void Clear();
  Index Count() const { return count_; }

  // `targets` has the parameters' names and shapes in their order, and may be the parameters.
  // There must be a snapshot.
  void WriteMean(const std::vector<NamedTensor> &targets) const;

  // As in Optimizer.
  std::vector<NamedTensor> State() const;
  void Restore(const std::vector<NamedTensor> &state);

 private:
  std::vector<NamedTensor> parameters_;
  std::vector<Tensor> means_;
  Index count_ = 0;
};

}  // namespace jebena
