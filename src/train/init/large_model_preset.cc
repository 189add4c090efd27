#include "train/init/large_model_preset.h"

#include <algorithm>
#include <cmath>

#include "device/slab.h"

namespace jebena {
namespace {

bool HasNewHead(const Network &network, const ObjectiveOptions &objective) {
  const bool has_pruned_head = network.transducer && network.config.transducer.IsStateless();
  return (objective.Has("pruned-transducer") && !has_pruned_head) ||
         (objective.NeedsCtcHead() && !network.ctc);
}

// Batches are split to fit, so it pays only if a long sentence might not fit alone.
bool NeedsRecomputation(const Network &network, const TrainOptions &options,
                        const Machine &machine) {
  constexpr Index kFeatureFrames = 6000, kFloatsPerChannel = 20;
  const auto &conformer = network.config.architecture.Of<ConformerConfig>();
  const Index num_layers = options.train_layers < 0
                               ? conformer.num_layers
                               : std::min(options.train_layers, conformer.num_layers);
  const Index activations = num_layers * network.encoder->OutputFrames(kFeatureFrames) *
                            conformer.dim * kFloatsPerChannel;
  // A weight that is trained also has a gradient, Adam's two means and an average in float64.
  const Index trained =
      options.lora_rank > 0 ? 0 : 5 * network.NumParameters() * num_layers / conformer.num_layers;
  const Index floats = network.NumParameters() + trained + activations;
  return floats * Index{sizeof(float)} > machine.memory * 3 / 4;
}

void SetSchedule(double seconds, const Machine &machine, bool has_new_outputs, bool has_adapters,
                 TrainOptions *preset) {
  const double hours_to_hear = (machine.is_gpu ? 10 : 0.5) * (has_new_outputs ? 3 : 1);
  const double most_epochs = machine.is_gpu || has_new_outputs ? 20 : 10;
  preset->num_epochs = std::lround(std::clamp(hours_to_hear * 3600 / std::max(seconds, 1.0),
                                              machine.is_gpu ? 5.0 : 2.0, most_epochs));
  preset->average_steps = 5;
  if (!machine.is_gpu)  // About once an epoch.
    preset->dev_steps =
        std::lround(std::clamp(seconds / std::max(preset->batch_seconds, 1e-3), 20.0, 1000.0));
  preset->checkpoint_steps = machine.is_gpu ? 500 : 100;
  preset->log_steps = machine.is_gpu ? 50 : 20;
  if (preset->optimizer.kind != OptimizerKind::kAdam) return;
  LearningRateOptions &rate = preset->learning_rate;
  rate.schedule = RateSchedule::kEden;
  rate.base_lr = (has_adapters ? 3e-4 : 5e-5) * (has_new_outputs ? 3 : 1);
  rate.warmup_steps = 20;
  rate.decay_from = 0.3;
}

}  // namespace

Machine Machine::Of(Device &device, Index max_memory) {
  const Index capacity = device.Memory().Capacity();
  return {device.IsGpu(), max_memory > 0 ? std::min(max_memory, capacity) : capacity};
}

bool IsLargeModel(const Network &network) {
  constexpr Index kLeastParameters = 100'000'000;
  return network.config.architecture.encoder == ConformerConfig::kName &&
         network.NumParameters() >= kLeastParameters;
}

void AdaptToLargeModel(const Network &network, bool has_new_tokens, double seconds,
                       const Machine &machine, const GivenOptions &given, TrainOptions *preset) {
  preset->lora_rank = 16;
  preset->freeze_batch_norm = true;
  preset->waveform.synthetic_clips = 0;  // Such a model has heard real noise.
  if (!machine.is_gpu) {
    // With no augmentation, the layers below these run only once.
    preset->train_layers = 6;
    preset->speeds = {1};
    preset->volume.probability = 0;
    preset->augment.spec_augment_probability = 0;
  }
  const TrainOptions chosen = given.Override(*preset);
  preset->recompute_layers = NeedsRecomputation(network, chosen, machine);
  SetSchedule(seconds, machine, has_new_tokens || HasNewHead(network, chosen.objective),
              chosen.lora_rank > 0, preset);
}

}  // namespace jebena
