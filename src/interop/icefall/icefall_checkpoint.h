#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/files.h"
#include "interop/torch/torch_file.h"

namespace jebena {

// One set of weights in a .pt file of icefall's, and the training options beside it. Errors speak
// of the file as "it", for the caller to name.
class IcefallCheckpoint {
 public:
  // `weights` is "model" or "model_avg".
  IcefallCheckpoint(const std::string &path, const std::string &weights);

  // Named without the "module." of data-parallel training.
  const StateDict &Tensors() const { return tensors_; }
  bool Has(const std::string &name) const { return tensors_.count(name) > 0; }
  // These throw if the tensor is missing.
  Index Dim(const std::string &name, Index axis) const;
  // Also if it has another shape, or a value that is not finite.
  std::vector<double> Read(const std::string &name, const std::vector<Index> &shape) const;

  // A whole number or a comma-separated list of them. Empty if the file lacks the option.
  std::vector<Index> ListOption(const std::string &name) const;
  std::optional<Index> Option(const std::string &name) const;

 private:
  const TorchTensor &Get(const std::string &name) const;

  MappedFile mapping_;
  TorchFile file_;
  StateDict tensors_;
};

}  // namespace jebena
