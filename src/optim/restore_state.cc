#include "optim/restore_state.h"

#include <map>

namespace jebena {

void RestoreState(const std::vector<NamedTensor> &saved, const std::vector<NamedTensor> &state) {
  std::map<std::string, Tensor> sources;
  for (const auto &[name, tensor] : saved) sources[name] = tensor;
  for (const auto &[name, tensor] : state) {
    const Tensor &source = sources[name];
    if (!source) JEBENA_ERROR << "The saved training state has no tensor " << name << ".";
    if (source.GetShape() != tensor.GetShape())
      JEBENA_ERROR << "The saved tensor " << name << " has the shape "
                   << ShapeText(source.GetShape()) << ", but the model and options need "
                   << ShapeText(tensor.GetShape()) << ".";
    if (source.Type() != tensor.Type())
      JEBENA_ERROR << "The saved tensor " << name << " has the wrong element type.";
    JEBENA_CHECK(&source.GetDevice() == &tensor.GetDevice()) << name;
  }
  for (const auto &[name, tensor] : state) {
    void *to = tensor.AsMatrix().data;
    const void *from = sources[name].AsMatrix().data;
    if (to != from)
      tensor.GetDevice().Copy(to, from, tensor.NumElements() * ElementSize(tensor.Type()));
  }
}

NamedTensor CountAsState(Device &device, const std::string &name, Index count) {
  return {name, Tensor::FromHost<Index>(device, {1}, {count})};
}

Index CountFromState(const NamedTensor &state) {
  const Index count = state.tensor.ToHost<Index>().front();
  if (count < 0) JEBENA_ERROR << "The saved count " << state.name << " is " << count << ".";
  return count;
}

}  // namespace jebena
