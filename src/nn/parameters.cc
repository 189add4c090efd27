#include "nn/parameters.h"

namespace jebena {
namespace {

std::string Joined(const std::string &prefix, const std::string &name) {
  return prefix.empty() ? name : prefix + "." + name;
}

}  // namespace

ParameterSource FreshParameters(std::uint64_t seed) {
  return [seed](const ParameterRequest &request) {
    const RandomKey key = RandomKey(seed).With("parameters").With(request.draw_name);
    std::vector<float> values(NumElementsOf(request.shape), request.init.scale);
    if (request.init.kind == Init::kConstant) return values;
    for (Index i = 0; i < Size(values); ++i)
      values[i] *= request.init.kind == Init::kNormal ? key.Normal(i) : 2 * key.Uniform(i) - 1;
    return values;
  };
}

std::vector<NamedTensor> ParameterStore::Variables() const {
  std::vector<NamedTensor> variables;
  for (const auto &[name, adapter] : adapters) {
    variables.push_back({name + ".lora_down", adapter.down});
    variables.push_back({name + ".lora_up", adapter.up});
  }
  for (const NamedTensor &parameter : parameters)
    if (!parameter.tensor.IsConstant()) variables.push_back(parameter);
  return variables;
}

Tensor ParameterStore::Merged(const NamedTensor &parameter) const {
  const Adapter &adapter = adapters.at(parameter.name);
  Tensor merged = parameter.tensor.Clone();
  merged.GetDevice().Multiply({adapter.up.AsMatrix(), adapter.down.AsMatrix(),
                               merged.Alias({adapter.up.Dim(0), adapter.down.Dim(1)}).AsMatrix(),
                               /*accumulate=*/true});
  return merged;
}

Scope Scope::operator/(const std::string &name) const {
  Scope inner = *this;
  inner.name_ = Joined(name_, name);
  inner.draw_name_ = Joined(draw_name_, name);
  return inner;
}

Scope Scope::Copy(Index index) const {
  Scope member = *this;
  member.name_ = Joined(name_, std::to_string(index));
  return member;
}

Tensor Scope::Parameter(const std::string &name, const Shape &shape, Init init) const {
  const ParameterRequest request{Joined(name_, name), Joined(draw_name_, name), shape, init};
  Tensor parameter = source_->constant ? source_->constant(*device_, request) : Tensor();
  if (!parameter) parameter = Tensor::FromHost(*device_, shape, (*source_)(request)).WithGradient();
  store_->parameters.push_back({request.name, parameter});
  return parameter;
}

std::optional<Adapter> Scope::AdapterFor(const std::string &name, const Tensor &weight) const {
  if (!source_->adapter) return std::nullopt;
  std::optional<Adapter> adapter = source_->adapter({Joined(name_, name), weight});
  if (adapter) store_->adapters[Joined(name_, name)] = *adapter;
  return adapter;
}

Tensor Scope::TrainingState(const Shape &shape) const {
  Tensor state = Tensor::Zeros(*device_, shape);
  store_->training_state.push_back({name_, state});
  return state;
}

}  // namespace jebena
