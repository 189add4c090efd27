#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "nn/context.h"
#include "tensor/named_tensor.h"

namespace jebena {

// How a fresh parameter is drawn.
struct Init {
  enum Kind { kConstant, kUniform, kNormal } kind;
  float scale;  // The constant, the bound or the deviation.
};

// A parameter that a module asks for. Equal `draw_name`s get equal fresh values.
struct ParameterRequest {
  std::string name, draw_name;
  Shape shape;
  Init init;
};

// A trainable change of low rank, up down, to a constant matrix (Hu et al., "LoRA", ICLR 2022).
struct Adapter {
  Tensor down;  // [rank, inputs]
  Tensor up;    // [outputs, rank]
};

// Gives a parameter's values: fresh ones, or stored ones.
struct ParameterSource : std::function<std::vector<float>(const ParameterRequest &)> {
  using function::function;

  // For inference and for frozen parts: if it is set and gives a Tensor::Constant, that is the
  // parameter.
  std::function<Tensor(Device &, const ParameterRequest &)> constant;
  // If it is set, it may give an adapter for the weight of a linear layer.
  std::function<std::optional<Adapter>(const NamedTensor &weight)> adapter;
};

ParameterSource FreshParameters(std::uint64_t seed);

// All tensors of one model, in the order in which its modules asked for them.
struct ParameterStore {
  std::vector<NamedTensor> parameters;
  std::vector<NamedTensor> training_state;  // Checkpointed, but no part of a model file.
  std::map<std::string, Adapter> adapters;  // By their weights' names.

  // What training can change: the parameters that are no constants, and the adapters' matrices.
  std::vector<NamedTensor> Variables() const;
  // A copy of an adapted parameter with the change added, as a model file holds it.
  Tensor Merged(const NamedTensor &parameter) const;
};

// A module's place in a model under construction: its name is the prefix of all that it makes.
class Scope {
 public:
  Scope(Device &device, const ParameterSource &source, ParameterStore *store)
      : device_(&device), source_(&source), store_(store) {}

  Scope operator/(const std::string &name) const;
  // Member `index` of a list whose members all start from the same values.
  Scope Copy(Index index) const;

  Tensor Parameter(const std::string &name, const Shape &shape, Init init) const;
  // For the parameter that was made under this name.
  std::optional<Adapter> AdapterFor(const std::string &name, const Tensor &weight) const;
  // Of the whole model so far. A module that adds none is frozen.
  Index NumVariables() const { return Size(store_->Variables()); }
  Tensor TrainingState(const Shape &shape) const;  // Zeros, under the scope's own name.
  Site GetSite() const { return RandomKey::Hash(name_); }

 private:
  Device *device_;
  const ParameterSource *source_;
  ParameterStore *store_;
  std::string name_, draw_name_;
};

}  // namespace jebena
