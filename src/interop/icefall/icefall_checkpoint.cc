#include "interop/icefall/icefall_checkpoint.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/strings.h"
#include "tensor/tensor.h"

namespace jebena {

IcefallCheckpoint::IcefallCheckpoint(const std::string &path, const std::string &weights)
    : mapping_(path), file_(mapping_.Bytes()) {
  const PickleObject &root = file_.Root();
  if (root.Find("model") == nullptr)
    JEBENA_ERROR << "It is a PyTorch file, but not a checkpoint of icefall's: it has no 'model'"
                 << (root.entries.empty()
                         ? ""
                         : ", and begins with " + Quoted(root.entries[0].first->text))
                 << ".";
  const PickleObject *dictionary = root.Find(weights);
  if (dictionary == nullptr || dictionary->entries.empty())
    JEBENA_ERROR << "It has no weights under '" << weights << "'."
                 << (weights == "model" ? "" : " Leave out --weights to take 'model'.");
  constexpr std::string_view kWrapper = "module.";
  for (const auto &[name, tensor] : file_.Tensors(*dictionary))
    tensors_[name.substr(StartsWith(name, kWrapper) ? kWrapper.size() : 0)] = tensor;
}

const TorchTensor &IcefallCheckpoint::Get(const std::string &name) const {
  if (!Has(name)) JEBENA_ERROR << "It lacks the tensor " << name << ".";
  return tensors_.at(name);
}

Index IcefallCheckpoint::Dim(const std::string &name, Index axis) const {
  const Shape &shape = Get(name).shape;
  if (axis >= Size(shape) || shape[axis] == 0)
    JEBENA_ERROR << "Its tensor " << name << " has the impossible shape " << ShapeText(shape)
                 << ".";
  return shape[axis];
}

std::vector<double> IcefallCheckpoint::Read(const std::string &name, const Shape &shape) const {
  const TorchTensor &tensor = Get(name);
  if (tensor.shape != shape)
    JEBENA_ERROR << "Its tensor " << name << " has the shape " << ShapeText(tensor.shape)
                 << ", but the rest of the network needs " << ShapeText(shape) << ".";
  std::vector<double> values = file_.Read(tensor);
  if (!std::all_of(values.begin(), values.end(), [](double x) { return std::isfinite(x); }))
    JEBENA_ERROR << "Its tensor " << name << " is not finite. Try an earlier checkpoint.";
  return values;
}

std::vector<Index> IcefallCheckpoint::ListOption(const std::string &name) const {
  const PickleObject *option = file_.Root().Find(name);
  if (option == nullptr) return {};
  if (option->kind == PickleObject::kInteger) return {option->integer};
  std::vector<Index> values;
  for (const std::string &field : Split(option->text, ',')) {
    const std::optional<Index> value = ParseNumber<Index>(Trim(field));
    if (!value)
      JEBENA_ERROR << "Its option " << name << " is " << Quoted(option->text)
                   << ", not whole numbers.";
    values.push_back(*value);
  }
  return values;
}

std::optional<Index> IcefallCheckpoint::Option(const std::string &name) const {
  const std::vector<Index> values = ListOption(name);
  if (values.size() > 1) JEBENA_ERROR << "Its option " << name << " is a list, not one number.";
  return values.empty() ? std::nullopt : std::optional(values[0]);
}

}  // namespace jebena
