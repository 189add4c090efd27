#include "train/feed/peak_predictor.h"

#include "device/profile.h"
#include "device/slab.h"
#include "train/steps.h"
#include "train/teacher/encoder_targets.h"

namespace jebena {
namespace {

// For a shape-only device: parameters that are constants and have adapters where these do.
ParameterSource ShapesOf(const ParameterStore &store) {
  ParameterSource source = [](const ParameterRequest &request) {
    return std::vector<float>(NumElementsOf(request.shape));
  };
  source.constant = [&store, next = Index{0}](Device &device,
                                              const ParameterRequest &request) mutable {
    if (!store.parameters[next++].tensor.IsConstant()) return Tensor();
    return Tensor::Constant(device, request.shape, std::shared_ptr<const float>());
  };
  source.adapter = [&store](const NamedTensor &weight) -> std::optional<Adapter> {
    const auto found = store.adapters.find(weight.name);
    if (found == store.adapters.end()) return std::nullopt;
    const auto like = [&](const Tensor &matrix) {
      return Tensor::Empty(weight.tensor.GetDevice(), matrix.GetShape()).WithGradient();
    };
    return Adapter{like(found->second.down), like(found->second.up)};
  };
  return source;
}

}  // namespace

PeakPredictor::PeakPredictor(const Network &network, const Supervision &supervision,
                             TrainOptions options)
    : options_(std::move(options)),
      device_(MakeShapeOnlyDevice(network.GetDevice().Traits())),
      shape_only_network_(*device_, network.config, ShapesOf(network.store)) {
  if (const auto &targets = options_.teacher.targets)
    AddTeacherProjection(targets->Dim(), options_.seed, &shape_only_network_);
  shape_only_network_.bigram = network.bigram;
  denominator_ = DenominatorFor(shape_only_network_, supervision);
}

Index PeakPredictor::Peak(const Batch &batch, std::optional<Index> step, bool is_part) const {
  const std::lock_guard lock(mutex_);
  const PretendScope scope("predicting memory");
  const Denominator *denominator = denominator_ ? &*denominator_ : nullptr;
  DropGradients(shape_only_network_);
  Slab &slab = device_->Memory();
  const Index resident = slab.BytesInUse();
  slab.ResetPeak();
  if (step) {
    if (is_part) ReserveGradients(shape_only_network_);
    ComputeGradients(shape_only_network_, batch, options_, *step, denominator);
    ReserveGradients(
        shape_only_network_);  // The optimiser and the ranks may ask for those without a term.
  } else {
    EvaluationLosses(shape_only_network_, EncodeBatch(shape_only_network_, batch, options_), batch,
                     options_.objective, denominator);
  }
  return slab.Peak() - resident;
}

}  // namespace jebena
