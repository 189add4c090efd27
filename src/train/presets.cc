#include "train/presets.h"

#include <algorithm>
#include <cmath>

#include "base/option_set.h"
#include "base/strings.h"

namespace jebena {
namespace {

// With a few hours or less, a transducer under icefall's settings learns the text and ignores the
// audio. These settings prevent that, and were chosen on AN4's dev speakers.
TrainOptions SmallCorpusPreset(double seconds, bool is_causal) {
  TrainOptions preset;
  constexpr double kSecondsToTrainOn = 40 * 3600, kMinEpochs = 20, kMaxEpochs = 300;
  preset.num_epochs =
      std::lround(std::clamp(kSecondsToTrainOn / std::max(seconds, 1.0), kMinEpochs, kMaxEpochs));
  preset.batch_seconds = 15;
  preset.blank_bias = 6;
  preset.dropout = "0.1";
  preset.batch_count_start = 4000;
  preset.batch_count_per_step = 4;
  preset.average_steps = 20;
  preset.checkpoint_steps = 1000;
  preset.long_run_dev_steps = 1000;
  preset.log_steps = 200;
  preset.waveform.synthetic_clips = 0.1f;

  ObjectiveOptions &objective = preset.objective;
  objective.objective = "pruned-transducer,ctc";
  objective.ctc_weight = 1;
  objective.transducer.type = TransducerType::kModified;
  objective.loss_warmup_steps = 300;
  objective.ctc_warmup_steps = 300;
  objective.decoder_dropout = "300:1,450:0.5";

  LearningRateOptions &rate = preset.learning_rate;
  rate.base_lr = 0.03;
  rate.lr_batches = 3000;
  rate.lr_epochs = 25;
  rate.warmup_steps = 50;
  rate.decay_from = 0.5;

  AugmentOptions &augment = preset.augment;
  preset.augment_from_step = 1000;
  augment.time_warp = 0;
  augment.frequency_mask_bins = 15;
  augment.num_time_masks = 2;
  augment.time_mask_frames = 20;
  augment.time_stretch = 0.15f;
  augment.mel_warp = 3;

  // A stream cannot remove an utterance's mean, so its model must learn to ignore level and
  // channel.
  preset.input.cmvn = is_causal ? "global" : "utterance";
  augment.gain = is_causal ? 0.5f : 0.3f;
  augment.tilt = is_causal ? 0.4f : 0.3f;
  return preset;
}

// For some hours of sentences. These were chosen on 8.5 hours of LibriSpeech, by its dev set.
TrainOptions SomeHoursPreset(double seconds, bool is_causal) {
  TrainOptions preset = SmallCorpusPreset(seconds, is_causal);
  constexpr double kSecondsToTrainOn = 100 * 3600, kMinEpochs = 4, kMaxEpochs = 40;
  preset.num_epochs =
      std::lround(std::clamp(kSecondsToTrainOn / std::max(seconds, 1.0), kMinEpochs, kMaxEpochs));
  preset.batch_seconds = 60;
  preset.long_run_dev_steps = 3000;
  preset.optimizer.kind = OptimizerKind::kMuon;
  preset.learning_rate.base_lr = 0.04;
  preset.objective.ctc_warmup_steps = 600;
  preset.waveform.synthetic_clips = 0.02f;
  // In a dozen passes, so small a model learns little by heart, and more noise only slows it.
  preset.dropout = "0";
  preset.batch_count_start = 20000;
  preset.augment.frequency_mask_bins = 12;
  preset.augment.num_time_masks = 4;
  preset.augment.time_mask_frames = 30;
  return preset;
}

// icefall's settings, with smaller batches if an epoch would otherwise have few steps.
TrainOptions LargeCorpusPreset(double seconds) {
  TrainOptions preset;
  constexpr double kMinStepsPerEpoch = 500, kMinBatchSeconds = 15;
  preset.batch_seconds =
      std::round(std::clamp(seconds / kMinStepsPerEpoch, kMinBatchSeconds, preset.batch_seconds));
  preset.waveform.synthetic_clips = 0.01f;
  return preset;
}

// icefall's warm-up assumes hundreds of thousands of steps, so a shorter run gets a tenth of its
// own.
void UseNoamSchedule(bool is_tiny, double num_steps, LearningRateOptions *rate) {
  constexpr double kMinWarmupSteps = 500, kIcefallWarmupSteps = 80000;
  rate->schedule = RateSchedule::kNoam;
  rate->base_lr = is_tiny ? 3e-3 : 7.8125e-4;
  rate->warmup_steps = std::lround(
      is_tiny ? kMinWarmupSteps : std::clamp(num_steps / 10, kMinWarmupSteps, kIcefallWarmupSteps));
}

// icefall's rate, raised if need be so that 30 epochs reach the end of most schedules.
double BatchCountPerStep(double batch_seconds, double corpus_seconds) {
  constexpr double kIcefallBatchSeconds = 600, kCountPerEpoch = 20000.0 / 30, kMaxPerStep = 4;
  return std::max(batch_seconds / kIcefallBatchSeconds,
                  std::min(kMaxPerStep, kCountPerEpoch * batch_seconds / corpus_seconds));
}

// Otherwise two masks could hide every one of a few bins.
void NarrowToBins(Index num_bins, AugmentOptions *augment) {
  const double share = std::min(1.0, static_cast<double>(num_bins) / kPresetBins);
  augment->frequency_mask_bins = static_cast<int>(augment->frequency_mask_bins * share);
  augment->mel_warp = static_cast<float>(std::round(augment->mel_warp * share));
}

// An option of an encoder that was not chosen would be ignored.
void CheckNoOptionOfOtherEncoders(Architecture architecture, const GivenOptions &given) {
  OptionSet of_all, of_chosen;
  architecture.Register(&of_all);
  architecture.Register(&of_chosen, /*chosen_only=*/true);
  for (const std::string &name : given.Names()) {
    if (of_all.Has(name) && !of_chosen.Has(name))
      JEBENA_ERROR << "--" << name << " is no option of --encoder=" << architecture.encoder << ".";
  }
}

}  // namespace

std::string SizeForCorpus(double seconds, bool is_gpu) {
  constexpr double kHoursForCompact = 5, kHoursForSmall = 50, kHoursForMedium = 300;
  const double hours = seconds / 3600;
  if (hours < kHoursForCompact) return "tiny";
  if (hours < kHoursForSmall || !is_gpu) return "compact";
  return hours < kHoursForMedium ? "small" : "medium";
}

TrainOptions OptionsForCorpus(double seconds, const GivenOptions &given, std::string automatic_size,
                              Index num_bins) {
  if (automatic_size.empty()) automatic_size = SizeForCorpus(seconds, /*is_gpu=*/true);
  const TrainOptions &asked = given.Values();
  const std::string size = asked.size == "auto" ? automatic_size : asked.size;
  TrainOptions preset = Preset(size, asked.architecture, seconds, given);
  NarrowToBins(num_bins, &preset.augment);
  return ResolveOptions(preset, seconds, given);
}

TrainOptions Preset(const std::string &size, const Architecture &kind, double seconds,
                    const GivenOptions &given) {
  TrainOptions preset = size == "tiny"      ? SmallCorpusPreset(seconds, kind.causal)
                        : size == "compact" ? SomeHoursPreset(seconds, kind.causal)
                                            : LargeCorpusPreset(seconds);
  preset.size = size;
  preset.architecture = Architecture::OfSize(size);
  preset.architecture.encoder = kind.encoder;
  preset.architecture.causal = kind.causal;

  const TrainingPreset family = kind.Training();
  if (family.dropout) preset.dropout = NumberToText(*family.dropout);
  if (family.uses_adam) preset.optimizer.kind = OptimizerKind::kAdam;
  if (given.Has("optimizer")) preset.optimizer.kind = given.Values().optimizer.kind;
  if (given.Has("batch-seconds")) preset.batch_seconds = given.Values().batch_seconds;
  if (preset.optimizer.kind == OptimizerKind::kAdam) {
    // The warm-up follows the default number of epochs, since a run may be extended.
    const double num_steps =
        seconds * static_cast<double>(preset.num_epochs) / std::max(preset.batch_seconds, 1e-3);
    UseNoamSchedule(size == "tiny" || size == "compact", num_steps, &preset.learning_rate);
  }
  return preset;
}

TrainOptions ResolveOptions(const TrainOptions &preset, double seconds, const GivenOptions &given) {
  TrainOptions options = given.Override(preset);
  options.size = preset.size;
  CheckNoOptionOfOtherEncoders(options.architecture, given);
  options.Check();
  if (options.batch_count_per_step == 0)
    options.batch_count_per_step = BatchCountPerStep(options.batch_seconds, seconds);
  return options;
}

}  // namespace jebena
