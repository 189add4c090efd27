#include "train/train_options.h"

#include "audio/resample.h"
#include "base/option_range.h"
#include "base/option_set.h"

namespace jebena {
namespace {

Schedule DropoutSchedule(const TrainOptions &options) {
  return Schedule::ParseProbability(options.dropout, "dropout");
}

}  // namespace

void TrainOptions::RegisterDefining(OptionSet *options) {
  options->RegisterChoice(
      "size", &size,
      std::vector<std::string>{"auto", "tiny", "compact", "small", "medium", "large"},
      "Sets the defaults of the architecture and the schedule; auto follows the hours of audio and "
      "the kind of device");
  architecture.Register(options);
  objective.Register(options);
  data.Register(options);
  options->RegisterChoice("durations", &durations,
                          {{"auto", DurationSource::kAuto},
                           {"headers", DurationSource::kHeaders},
                           {"tables", DurationSource::kTables}},
                          "Where the lengths for planning batches come from; auto opens every "
                          "utterance unless they are many");
  input.Register(options);
  options->Register("batch-seconds", &batch_seconds,
                    "Audio in one batch; a longer utterance is a batch of its own");
  options->Register(
      "max-utterance-seconds", &max_utterance_seconds,
      "Longer utterances are skipped, since attention's memory grows with the square");
  options->Register("seed", &seed, "Decides the initial weights, the batches and every mask");
  options->Register("blank-bias", &blank_bias, "Added to blank's initial output biases");
  options->Register("dropout", &dropout, "A probability, or COUNT:P,COUNT:P over the batch count");
  options->Register("batch-count-start", &batch_count_start,
                    "The batch count, which schedules the regularisers, at step 0");
  options->Register(
      "batch-count-per-step", &batch_count_per_step,
      "Its growth in one step; 0 is --batch-seconds / 600, or more for a small corpus");
  learning_rate.Register(options);
  optimizer.Register(options);
  options->Register("average-from", &average_from,
                    "The final model is the mean of snapshots from this fraction of training on; 1 "
                    "is no averaging");
  options->Register("average-steps", &average_steps, "Steps between those snapshots");
  options->Register("speeds", &speeds,
                    "Speeds that utterances are played at, when features come from audio");
  augment.Register(options);
  volume.Register(options);
  waveform.Register(options);
  options->Register("augment-from-step", &augment_from_step,
                    "The first step with any distortion but --speeds");
  options->Register("freeze", &freeze,
                    "With --init, parts to leave as they are, such as encoder_embed,encoder");
  options->Register("lora-rank", &lora_rank,
                    "With --init, train the encoder through adapters of this rank, which are "
                    "merged into the model; 0 trains its weights");
  options->Register(
      "train-layers", &train_layers,
      "With --init, freeze all of a Conformer but its last so many layers; -1 is no limit");
  options->Register("freeze-batch-norm", &freeze_batch_norm,
                    "With --init, batch norm keeps the model's statistics, and trains with them");
  options->Register("teacher-weight", &teacher.weight,
                    "With --teacher, the weight of a regression on its encoder's output");
}

void TrainOptions::Register(OptionSet *options) {
  options->Register("num-epochs", &num_epochs, "Passes over the training data");
  options->Register("max-steps", &max_steps,
                    "Stop after this step, leaving the schedules as they are; 0 is no limit");
  options->Register("checkpoint-steps", &checkpoint_steps, "Steps between checkpoints");
  options->Register(
      "dev-steps", &dev_steps,
      "Steps between evaluations on the dev set; 0 evaluates at least 8 times in a run");
  options->Register("log-steps", &log_steps, "Steps between lines of the log");
  options->Register("feature-config", &feature_config,
                    "A feats.conf: how to compute features, or how the stored ones were made");
  options->Register("init", &init,
                    "A model to fine-tune; it decides the architecture and the features");
  options->Register("teacher", &teacher.model,
                    "A model to learn from; it labels the utterances that have no transcript");
  options->Register("teacher-min-score", &teacher.min_score,
                    "The least mean confidence of the words of a label that is trained on");
  options->Register("teacher-cache", &teacher.cache,
                    "A folder for the teacher's results, which runs may share; or EXP/teacher");
  waveform.RegisterSources(options);
  options->Register("lexicon", &lexicon,
                    "A pronunciation dictionary over the tokeniser's pieces; CTC and MMI sum over "
                    "its pronunciations and optional silence");
  options->Register("den-graph", &den_graph,
                    "An ARPA or OpenFst file over tokens, for MMI to use in place of the bigram");
  options->Register("recompute-layers", &recompute_layers,
                    "Save memory by running each layer of a Conformer again in the backward pass");
  options->Register("keep-frozen-output", &keep_frozen_output,
                    "Run a Conformer's frozen first layers only once, and keep their output on "
                    "disk; on by itself if nothing augments the audio");
  options->Register("replay", &replay,
                    "Do not train, but run the step that a failed run saved here");
  device.Register(options);
  device.RegisterPrecision(options);
  RegisterDefining(options);
}

std::string TrainOptions::DefiningText() const {
  TrainOptions copy = *this;
  OptionSet options;
  copy.RegisterDefining(&options);
  return options.ToConfigText() + "the hash of --init=" + init_hash + "\n" +
         (has_earlier_defaults ? kEarlierDefaults + std::string("=an earlier release's\n") : "");
}

void TrainOptions::CheckFineTuning() const {
  CheckOptionRange("lora-rank", lora_rank, 0, 1024);
  CheckOptionRange("train-layers", train_layers, -1, 1e6);
  for (const auto &[name, is_given] : {std::pair{"freeze", !freeze.empty()},
                                       {"lora-rank", lora_rank > 0},
                                       {"train-layers", train_layers >= 0},
                                       {"freeze-batch-norm", freeze_batch_norm},
                                       {"keep-frozen-output", keep_frozen_output}}) {
    if (is_given && init.empty())
      JEBENA_ERROR << "--" << name << " needs --init=MODEL, or it would keep random weights.";
  }
  if (objective.Has("transducer") && init.empty())
    JEBENA_ERROR << "--objective=transducer trains the head of a Parakeet model that --init names. "
                 << "For a new model, use pruned-transducer.";
  if (architecture.encoder == ConformerConfig::kName) return;
  if (train_layers >= 0)
    JEBENA_ERROR << "--train-layers is for a Conformer. Name a Zipformer's parts with --freeze.";
  if (recompute_layers) JEBENA_ERROR << "--recompute-layers is for a Conformer.";
}

void TrainOptions::Check() const {
  architecture.Check();
  objective.Check();
  if (!den_graph.empty() && !objective.HasMmi())
    JEBENA_ERROR << "--den-graph needs --objective=mmi.";
  input.Check();
  if (architecture.causal && input.NeedsWholeUtterance())
    JEBENA_ERROR << "--causal cannot have --cmvn=" << input.cmvn
                 << ", since a stream does not know that mean until it ends. Use --cmvn=global or "
                    "none.";
  learning_rate.Validate();
  optimizer.Check();
  augment.Check();
  volume.Check();
  waveform.Check();
  if (teacher.weight > 0 && waveform.joining.probability > 0)
    JEBENA_ERROR << "--teacher-weight cannot go with --join-probability, since the teacher has "
                    "heard each utterance alone.";
  CheckFineTuning();
  DropoutSchedule(*this);
  if (speeds.empty()) JEBENA_ERROR << "--speeds needs at least one speed.";
  for (const float speed : speeds) CheckSpeed(speed);
  CheckOptionRange("batch-seconds", batch_seconds, 1e-3, 1e9);
  CheckOptionRange("max-utterance-seconds", max_utterance_seconds, 1e-3, 1e9);
  CheckOptionRange("blank-bias", blank_bias, -100, 100);
  CheckOptionRange("batch-count-start", batch_count_start, 0, 1e9);
  CheckOptionRange("batch-count-per-step", batch_count_per_step, 0, 1e9);
  CheckOptionRange("average-from", average_from, 0, 1);
  CheckOptionRange("average-steps", average_steps, 1, 1e9);
  CheckOptionRange("num-epochs", num_epochs, 1, 1e9);
  CheckOptionRange("max-steps", max_steps, 0, 1e15);
  CheckOptionRange("checkpoint-steps", checkpoint_steps, 1, 1e15);
  CheckOptionRange("dev-steps", dev_steps, 0, 1e15);
  CheckOptionRange("log-steps", log_steps, 1, 1e15);
}

RandomKey AugmentationKey(const TrainOptions &options, Index step, const std::string &id) {
  return RandomKey(options.seed).With("augment").With(step).With(id);
}

Context TrainingContext(const TrainOptions &options, Index step,
                        const std::vector<std::string> &ids, Device &device) {
  Context context;
  context.training = true;
  context.batch_count =
      options.batch_count_start + options.batch_count_per_step * static_cast<double>(step - 1);
  context.dropout = DropoutSchedule(options).At(context.batch_count);
  context.recomputes_layers = options.recompute_layers;
  context.key = RandomKey(options.seed).With("step").With(step);
  std::vector<Index> hashes;
  hashes.reserve(ids.size());
  for (const std::string &id : ids) hashes.push_back(static_cast<Index>(RandomKey::Hash(id)));
  context.utterance_ids = Tensor::FromHost(device, {Size(hashes)}, hashes);
  return context;
}

}  // namespace jebena
