#include "train/init/fine_tuning_options.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "base/option_set.h"
#include "base/strings.h"
#include "train/init/freeze.h"
#include "train/presets.h"

namespace jebena {
namespace {

// A model of at most this size is taken to have been trained with the preset of --size=tiny.
constexpr Index kMaxTinyParameters = 5000000;

// The options that the model fixes, as configuration text.
std::string FixedOptions(Architecture architecture, InputTransformOptions input) {
  OptionSet options;
  architecture.Register(&options, /*chosen_only=*/true);
  input.Register(&options);
  return options.ToConfigText();
}

// A list of equal values means the same as one.
std::string Simplified(const std::string &line) {
  const std::size_t start = line.find('=') + 1;
  const std::vector<std::string> values = Split(line.substr(start), ',');
  const bool are_equal =
      !values.empty() && std::count(values.begin(), values.end(), values[0]) == Size(values);
  return are_equal ? line.substr(0, start) + values[0] : line;
}

// One option as "--name=value": as it was asked for, and as the model has it.
struct Conflict {
  std::string asked, fixed;
};

std::optional<Conflict> FirstConflict(const Model &model, const TrainOptions &options) {
  Architecture architecture = options.architecture;
  const Architecture &own = model.network.config.architecture;
  const bool keeps_transducer =
      model.network.config.transducer.IsStateless() || !options.objective.Has("pruned-transducer");
  if (!model.network.config.has_transducer || !keeps_transducer) {
    architecture.decoder_dim = own.decoder_dim;
    architecture.joiner_dim = own.joiner_dim;
    architecture.context_size = own.context_size;
    architecture.heads.transducer = own.heads.transducer;
  }
  if (!model.network.config.has_ctc) architecture.heads.ctc = own.heads.ctc;
  const std::vector<std::string> asked = Split(FixedOptions(architecture, options.input), '\n');
  const std::vector<std::string> fixed = Split(FixedOptions(own, model.transform.options), '\n');
  for (Index i = 0; i < std::min(Size(asked), Size(fixed)); ++i) {
    if (own.ShapesNoTensor(fixed[i].substr(0, fixed[i].find('=')))) continue;
    if (Simplified(asked[i]) != Simplified(fixed[i])) return Conflict{asked[i], fixed[i]};
  }
  return std::nullopt;
}

std::string ObjectiveOf(const Network &network) {
  std::vector<std::string> objectives;
  if (network.config.has_transducer)
    objectives.emplace_back(network.config.transducer.IsStateless() ? "pruned-transducer"
                                                                    : "transducer");
  if (network.config.has_ctc) objectives.emplace_back(network.bigram ? "mmi" : "ctc");
  return Join(objectives, ",");
}

// The model's architecture and input transform, or else the sizes that `size` stands for.
TrainOptions OptionsOfModel(const Model &model, const std::string &size = "auto") {
  const Architecture &own = model.network.config.architecture;
  TrainOptions options;
  options.architecture = size == "auto" ? own : Architecture::OfSize(size);
  options.architecture.encoder = own.encoder;
  options.architecture.causal = own.causal;
  options.architecture.heads = own.heads;
  options.input = model.transform.options;
  options.objective.objective = ObjectiveOf(model.network);
  return options;
}

// The --size that the model has, or "auto" if it has none of them.
std::string SizeOf(const Model &model) {
  for (const char *size : {"large", "medium", "small", "compact", "tiny"}) {
    if (!FirstConflict(model, OptionsOfModel(model, size))) return size;
  }
  return "auto";
}

// A checkpoint's identity lists the options of all encoder families, so the unused ones count too.
Architecture WithUnusedFamiliesOf(const Architecture &preset, Architecture architecture) {
  const auto replace_if_unused = [&](auto &family) {
    if (architecture.encoder != family.kName) family = preset.Of<std::decay_t<decltype(family)>>();
  };
  std::apply([&](auto &...family) { (replace_if_unused(family), ...); }, architecture.families);
  return architecture;
}

// The regularisers are at the end of their schedules, and the model can already align speech.
TrainOptions FineTuningPreset(const Model &model, bool has_new_tokens, double seconds,
                              const GivenOptions &given) {
  const Network &network = model.network;
  const bool is_tiny = network.NumParameters() <= kMaxTinyParameters;
  const Architecture &own = network.config.architecture;
  TrainOptions preset = Preset(is_tiny ? "tiny" : "medium", own, seconds, given);
  preset.size = SizeOf(model);
  preset.architecture = WithUnusedFamiliesOf(preset.architecture, own);
  preset.input = model.transform.options;

  constexpr double kSecondsToTrainOn = 10 * 3600, kMinEpochs = 10, kMaxEpochs = 50;
  preset.num_epochs =
      std::lround(std::clamp(kSecondsToTrainOn / std::max(seconds, 1.0), kMinEpochs, kMaxEpochs));
  preset.batch_count_start = 100000;
  preset.augment_from_step = 0;
  preset.average_steps = 20;
  preset.checkpoint_steps = 500;
  preset.long_run_dev_steps = 500;
  preset.log_steps = 50;

  ObjectiveOptions &objective = preset.objective;
  objective.objective = ObjectiveOf(network);
  if (is_tiny) objective.decoder_dropout = "0.5";
  // Only untrained outputs need the warm-ups.
  constexpr Index kWarmupSteps = 100;
  const bool has_pruned_head = network.transducer && network.config.transducer.IsStateless();
  objective.loss_warmup_steps = has_new_tokens || !has_pruned_head ? kWarmupSteps : 0;
  objective.ctc_warmup_steps = has_new_tokens || !network.ctc ? kWarmupSteps : 0;

  LearningRateOptions &rate = preset.learning_rate;
  rate.lr_batches = 100000;
  rate.lr_epochs = 100;
  rate.decay_from = 0.5;
  if (preset.optimizer.kind == OptimizerKind::kAdam) {
    rate.base_lr = is_tiny ? 1e-3 : 1e-4;
    rate.warmup_steps = 200;
  } else {
    rate.base_lr = is_tiny ? 0.015 : 0.0045;
    rate.warmup_steps = 50;
  }
  return preset;
}

void CheckHeadCanBeTrained(const Model &model, const TrainOptions &options) {
  if (!options.objective.Has("transducer")) return;
  const TransducerConfig &head = model.network.config.transducer;
  if (head.IsStateless())
    JEBENA_ERROR << "--objective=transducer is for a head with an LSTM, which " << options.init
                 << " lacks. Use pruned-transducer.";
  // With others, some transcripts would have no path.
  if (!head.durations.empty() && (Size(head.durations) < 2 || head.durations[1] != 1))
    JEBENA_ERROR << "The TDT head of " << options.init << " cannot be trained, since it lacks the "
                 << "duration 0 or 1. --objective=ctc trains its encoder under a new head.";
}

bool AugmentsInput(const TrainOptions &options) {
  const AugmentOptions &features = options.augment;
  const WaveformAugmentationOptions &audio = options.waveform;
  return options.speeds != std::vector<float>{1} || options.volume.probability > 0 ||
         audio.OptionThatNeedsAudio() != nullptr || features.spec_augment_probability > 0 ||
         features.time_stretch > 0 || features.mel_warp > 0 || features.gain > 0 ||
         features.tilt > 0 || features.ripple > 0;
}

void DecideOnKeepingFrozenOutput(const GivenOptions &given, TrainOptions *options) {
  const bool asks_for_clips = given.Has("synthetic-clips") && options->waveform.synthetic_clips > 0;
  const bool is_possible =
      FrozenParts(*options).NumFirstLayers() && !AugmentsInput(*options) && !asks_for_clips;
  if (options->keep_frozen_output && !is_possible)
    JEBENA_ERROR
        << "--keep-frozen-output needs a Conformer with a frozen front end, as under "
        << "--train-layers, and no augmentation: --speeds=1, --volume-probability=0, "
        << "--spec-augment-probability=0, and no noise, padding, warps or generated clips.";
  // A front end alone is too cheap to be worth the disk.
  if (!given.Has("keep-frozen-output"))
    options->keep_frozen_output = is_possible && FrozenParts(*options).NumFirstLayers() > 0;
  if (options->keep_frozen_output) options->waveform.synthetic_clips = 0;
}

}  // namespace

void CheckOptionsSuit(const Model &model, const GivenOptions &given) {
  const std::string &path = given.Values().init, &size = given.Values().size;
  if (const auto conflict = FirstConflict(model, given.Override(OptionsOfModel(model))))
    JEBENA_ERROR << conflict->asked << " cannot go with --init: " << path << " has "
                 << conflict->fixed
                 << ", and decides the architecture and the input. Leave the option out.";
  if (const auto conflict = FirstConflict(model, given.Override(OptionsOfModel(model, size))))
    JEBENA_ERROR << "--size=" << size << " cannot go with --init: it means " << conflict->asked
                 << ", but " << path << " has " << conflict->fixed << ". Leave the option out.";
}

TrainOptions FineTuningOptions(const Model &model, bool has_new_tokens, double seconds,
                               const Machine &machine, const GivenOptions &given) {
  TrainOptions preset = FineTuningPreset(model, has_new_tokens, seconds, given);
  if (IsLargeModel(model.network))
    AdaptToLargeModel(model.network, has_new_tokens, seconds, machine, given, &preset);
  TrainOptions options = ResolveOptions(preset, seconds, given);
  CheckHeadCanBeTrained(model, options);
  DecideOnKeepingFrozenOutput(given, &options);
  return options;
}

}  // namespace jebena
