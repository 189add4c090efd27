#include "train/steps.h"

#include <algorithm>
#include <cmath>

#include "data/augment/feature_masks.h"
#include "device/rounded_copies.h"
#include "tensor/tape.h"
#include "train/teacher/encoder_targets.h"

namespace jebena {
namespace {

// The batch twice, for CR-CTC. The second view of an utterance has an id of its own, and so draws
// its own masks, both on the features and in the network.
Batch WithSecondViews(const Batch &batch) {
  Batch both = batch;
  const auto append = [](auto *to, const auto &more) {
    to->insert(to->end(), more.begin(), more.end());
  };
  for (const std::string &id : batch.ids) both.ids.push_back(id + " again");
  append(&both.features, batch.features);
  append(&both.deferred, batch.deferred);
  append(&both.transcripts, batch.transcripts);
  append(&both.spellings, batch.spellings);
  append(&both.teacher_targets, batch.teacher_targets);
  return both;
}

Tensor MaskedFeatures(const Network &network, const Batch &batch, const TrainOptions &options,
                      Index step) {
  Tensor features = batch.PackFeatures(network.GetDevice(), network.config.InputDim());
  if (step < options.augment_from_step) return features;
  AugmentOptions masks = options.augment;
  if (options.objective.HasTwoViews()) {
    const float factor = options.objective.cr_time_mask_factor;
    masks.num_time_masks =
        static_cast<int>(std::min(std::round(factor * masks.num_time_masks), 1e3f));
    masks.time_mask_fraction = std::min(factor * masks.time_mask_fraction, 1.0f);
  }
  std::vector<RandomKey> keys;
  keys.reserve(batch.ids.size());
  for (const std::string &id : batch.ids) keys.push_back(AugmentationKey(options, step, id));
  return MaskFeatures(features, network.config.num_input_channels, masks, keys);
}

// For a batch that holds the frozen layers' output.
Tensor EncodeKept(const Network &network, const Batch &batch, const Context &context) {
  const Encoder &encoder = *network.encoder;
  return encoder.OtherLayers(
      Tensor::Pack(network.GetDevice(), batch.features, encoder.OutputDim()).InActivationType(),
      context);
}

std::vector<FloatSpan> ValuesOf(const std::vector<NamedTensor> &variables) {
  std::vector<FloatSpan> values;
  values.reserve(variables.size());
  for (const auto &[name, tensor] : variables)
    values.push_back({tensor.Data(), tensor.NumElements()});
  return values;
}

Targets TargetsOf(const Batch &batch, Device &device, const Denominator *denominator) {
  return {Labels(device, batch.transcripts), batch.spellings, denominator};
}

}  // namespace

PendingLosses ComputeGradients(const Network &network, const Batch &batch,
                               const TrainOptions &options, Index step,
                               const Denominator *denominator) {
  Device &device = network.GetDevice();
  std::optional<Batch> doubled;
  if (options.objective.HasTwoViews()) doubled = WithSecondViews(batch);
  const Batch &views = doubled ? *doubled : batch;
  const Context context = TrainingContext(options, step, views.ids, device);
  const RoundedCopies rounded(device, ValuesOf(network.store.Variables()));
  Tape tape;
  PendingLosses losses;
  {
    const Tensor encoded =
        options.keep_frozen_output
            ? EncodeKept(network, views, context)
            : (*network.encoder)(MaskedFeatures(network, views, options, step), context);
    losses = ComputeObjective(network, encoded, TargetsOf(views, device, denominator),
                              options.objective, context, step);
    if (!views.teacher_targets.empty())
      AddTeacherTerm(network, encoded, views.teacher_targets, options.teacher.weight, &losses);
  }
  tape.Backward();
  return losses;
}

std::optional<Denominator> DenominatorFor(const Network &network, const Supervision &supervision) {
  if (!network.bigram) return std::nullopt;
  return supervision.DenGraph()
             ? Denominator(network.GetDevice(), *supervision.DenGraph(), network.config.vocab_size)
             : Denominator(network.GetDevice(), *network.bigram);
}

void ReserveGradients(const Network &network) {
  for (const NamedTensor &parameter : network.store.Variables()) parameter.tensor.Grad().Sum();
}

void DropGradients(const Network &network) {
  for (const NamedTensor &parameter : network.store.Variables()) parameter.tensor.Grad().Take();
}

std::vector<PendingLosses> AccumulateGradients(const Network &network,
                                               const std::vector<Batch> &parts,
                                               const TrainOptions &options, Index step,
                                               const Denominator *denominator,
                                               GradientBuckets *buckets) {
  DropGradients(network);
  if (Size(parts) > 1) ReserveGradients(network);
  // The first parameter's bucket is the last to go.
  const Gradient any_gradient = network.TrainedParameters().front().tensor.Grad();
  std::vector<PendingLosses> losses;
  for (const Batch &part : parts) {
    const auto pass = [&] {
      losses.push_back(ComputeGradients(network, part, options, step, denominator));
    };
    if (buckets != nullptr && &part == &parts.back())
      buckets->SendDuring(pass);
    else
      pass();
    losses.back().PropagateNonFinite(any_gradient);
  }
  return losses;
}

Tensor EncodeBatch(const Network &network, const Batch &batch, const TrainOptions &options) {
  if (options.keep_frozen_output) return EncodeKept(network, batch, {});
  return (*network.encoder)(batch.PackFeatures(network.GetDevice(), network.config.InputDim()), {});
}

PendingLosses EvaluationLosses(const Network &network, const Tensor &encoded, const Batch &batch,
                               const ObjectiveOptions &objective, const Denominator *denominator) {
  return ComputeObjective(network, encoded, TargetsOf(batch, network.GetDevice(), denominator),
                          objective, {}, 0);
}

}  // namespace jebena
