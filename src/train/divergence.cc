#include "train/divergence.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "device/profile.h"
#include "tensor/op_watcher.h"
#include "tensor/tape.h"
#include "train/steps.h"

namespace jebena {
namespace {

template <class Element>
bool HasOverflowedAs(const Tensor &tensor) {
  constexpr float kLimit = 1.8e19f;  // Its square is the largest float.
  constexpr Index kChunk = 1 << 18;
  std::vector<Element> values;
  for (Index first = 0; first < tensor.NumElements(); first += kChunk) {
    values.resize(std::min(kChunk, tensor.NumElements() - first));
    tensor.GetDevice().Download(values.data(), tensor.Data<Element>() + first,
                                Size(values) * Index{sizeof(Element)});
    if (!std::all_of(values.begin(), values.end(), [](float x) { return std::abs(x) < kLimit; }))
      return true;
  }
  return false;
}

bool HasOverflowed(const Tensor &tensor) {
  return tensor.Type() == ElementType::kBfloat16 ? HasOverflowedAs<Bfloat16>(tensor)
                                                 : HasOverflowedAs<float>(tensor);
}

// A layer is an op that takes a parameter, and is named after it.
class LayerProbe {
 public:
  explicit LayerProbe(const Network &network) : outer_(op_watcher) {
    for (const auto &[name, tensor] : network.store.Variables())
      names_.emplace_back(tensor.Grad(), name.substr(0, name.rfind('.')));
    op_watcher = &watcher_;
  }
  ~LayerProbe() { op_watcher = outer_; }
  LayerProbe(const LayerProbe &) = delete;
  LayerProbe &operator=(const LayerProbe &) = delete;

  const std::string &Forward() const { return forward_; }
  const std::string &Backward() const { return backward_; }

 private:
  void Watch(const Tensor &output, std::initializer_list<Gradient> inputs) {
    const auto named = std::find_if(names_.begin(), names_.end(), [&](const auto &entry) {
      return std::find(inputs.begin(), inputs.end(), entry.first) != inputs.end();
    });
    if (named == names_.end() || !forward_.empty()) return;
    const std::string layer = named->second;
    if (!output.GetLayout()) {  // A weight in another shape, or with a limit on it.
      names_.emplace_back(output.Grad(), layer);
      return;
    }
    const std::string described = layer + " (" + OpScope::Current() + ")";
    if (HasOverflowed(output)) forward_ = "the output of " + described + last_in_range_;
    last_in_range_ = "; that of " + layer + ", before it, is in range";
    Tape::Record([this, described, gradient = output.Grad()] {
      if (backward_.empty() && gradient.HasTerms() && HasOverflowed(gradient.Sum()))
        backward_ = "the gradient that reaches " + described;
    });
  }

  const OpWatcher watcher_ = [this](const Tensor &output, std::initializer_list<Gradient> inputs) {
    Watch(output, inputs);
  };
  const OpWatcher *outer_;
  std::vector<std::pair<Gradient, std::string>> names_;
  std::string forward_, backward_, last_in_range_;
};

std::string FirstFailureOfPart(const Network &network, const Batch &part,
                               const TrainOptions &options, Index step,
                               const Denominator *denominator) {
  LayerProbe probe(network);
  const Losses losses = ComputeGradients(network, part, options, step, denominator).Await();
  if (!probe.Forward().empty()) return probe.Forward();
  if (!std::isfinite(losses.total)) return "the loss; every layer's output is in range";
  if (!probe.Backward().empty()) return probe.Backward();
  const std::vector<NamedTensor> parameters = network.store.Variables();
  for (auto parameter = parameters.rbegin(); parameter != parameters.rend(); ++parameter) {
    const Gradient gradient = parameter->tensor.Grad();
    if (gradient && gradient.HasTerms() && HasOverflowed(gradient.Sum()))
      return "the gradient of " + parameter->name;
  }
  return "";
}

}  // namespace

std::string FindFirstFailure(const Network &network, const std::vector<Batch> &parts,
                             const TrainOptions &options, Index step,
                             const Denominator *denominator) {
  std::string place;
  for (Index i = 0; i < Size(parts) && place.empty(); ++i) {
    DropGradients(network);
    place = FirstFailureOfPart(network, parts[i], options, step, denominator);
  }
  DropGradients(network);
  return place.empty() ? "" : "The first to overflow or be NaN is " + place + ".";
}

}  // namespace jebena
