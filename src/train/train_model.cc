#include "train/train_model.h"

#include <algorithm>

#include "base/counted.h"
#include "base/directory_lock.h"
#include "base/duration_text.h"
#include "base/output.h"
#include "base/parallel.h"
#include "base/strings.h"
#include "train/checkpoint_files.h"
#include "train/earlier_run.h"
#include "train/feed/known_audio.h"
#include "train/feed/known_lengths.h"
#include "train/init/freeze.h"
#include "train/init/starting_point.h"
#include "train/steps.h"
#include "train/teacher/training_data.h"
#include "train/trainer.h"

namespace jebena {
namespace {

NetworkConfig ConfigFor(const TrainOptions &options, const StartingPoint &start,
                        const ModelInput &input, const Tokenizer &tokenizer) {
  NetworkConfig config;
  config.architecture = options.architecture;
  config.num_input_channels = input.NumBlocks();
  config.num_bins = input.Dim() / input.NumBlocks();
  config.vocab_size = tokenizer.VocabSize();
  config.has_transducer = options.objective.NeedsTransducerHead();
  config.transducer = start.Transducer(options);
  config.has_ctc = options.objective.NeedsCtcHead();
  return config;
}

// Dev features must be of the same kind as the training features.
FeatureSource OpenDev(DataDir dir, const FeatureSource &train) {
  const std::string path = dir.path;
  if (!train.Config() && !dir.stored_features)
    JEBENA_ERROR << path << " has no feats.scp, and the features of " << train.Dir().path
                 << " are of unknown origin. Give their settings with --feature-config=FILE.";
  FeatureSource dev(std::move(dir), train.Config());
  if (dev.Dim() != train.Dim())
    JEBENA_ERROR << "The features of " << path << " have " << dev.Dim() << " columns, but those of "
                 << train.Dir().path << " have " << train.Dim() << ".";
  return dev;
}

// The 99th percentile of the usable utterances' lengths.
double Percentile99Seconds(const Durations &durations, const FeatureSource &source,
                           double max_seconds) {
  std::vector<double> seconds;
  for (const Index frames : durations.num_frames) {
    const double length = static_cast<double>(frames) / source.FramesPerSecond();
    if (length > 0 && length <= max_seconds) seconds.push_back(length);
  }
  if (seconds.empty()) return 0;
  const auto percentile = seconds.begin() + Size(seconds) * 99 / 100;
  std::nth_element(seconds.begin(), percentile, seconds.end());
  return *percentile;
}

// Many unreadable utterances suggest a common cause, such as a missing disk. Going on would train
// on only part of the corpus.
void CheckMostIsReadable(const Durations &durations, const std::string &path,
                         const RunOptions &run) {
  const Index num_unreadable = Size(durations.faults), total = Size(durations.num_frames);
  if (num_unreadable == total || run.ToleratesUnreadable(num_unreadable, total)) return;
  JEBENA_ERROR << num_unreadable << " of the " << total << " utterances of " << path
               << " cannot be read. The first: " << durations.faults.begin()->second
               << " validate-data-dir lists them; raise --max-unreadable to train without them.";
}

// The rank's own. On a CPU the teacher decodes in its usual precision, which may be int8.
DeviceOptions DeviceForTeacher(const GivenOptions &given, const Device &device,
                               const ProcessGroup &group) {
  if (!device.IsGpu()) return {"cpu", NumThreads()};
  const std::string &named = given.Values().device.device;
  return {StartsWith(named, "cuda:") ? named : "cuda:" + std::to_string(group.GetRanks().OwnGpu()),
          NumThreads(), PrecisionOf(device)};
}

void TrainOnRank(const TrainPaths &paths, const GivenOptions &given, const RunOptions &asked_run,
                 const EarlierRun &earlier, Device &device, ProcessGroup *group) {
  if (const std::string &init = given.Values().init; IsOutputOfRun(init, paths.experiment))
    JEBENA_ERROR
        << "--init=" << init << " is a file that training in " << paths.experiment
        << " would replace or remove. Train in another directory, or copy the model first. "
        << "To continue the run that is there, repeat its command with a higher --num-epochs.";
  const StartingPoint start(given);
  const RunOptions run = start.Adjusted(asked_run);
  TrainingData data =
      TrainingData::Read(paths, given, start, DeviceForTeacher(given, device, *group), group);
  const Tokenizer &tokenizer = data.tokenizer;
  FeatureSource train_source = start.OpenData(std::move(data.train));
  FeatureSource dev_source = OpenDev(std::move(data.dev), train_source);
  Durations train_durations(train_source, given.Values().durations);
  const Durations dev_durations(dev_source);
  const KnownLengths known_lengths(paths.experiment, train_source);
  known_lengths.FillIn(&train_durations);
  CheckMostIsReadable(train_durations, paths.train, run);
  TrainOptions options =
      start.Options(train_source, train_durations.total_seconds, tokenizer,
                    Machine::Of(device, run.MaxMemoryBytes()), earlier.ModelSize());
  options = earlier.WithItsDefaults(options, given);
  options.device.precision = PrecisionOf(device);  // So that a failed step is replayed in it.
  options.teacher.targets = data.targets;
  options.teacher.summary = data.summary;

  const Supervision supervision(tokenizer, options.lexicon, options.den_graph);
  ModelInput train_input = start.Input(std::move(train_source), options);
  Model model{train_input.Source().Config(), train_input.Transform(),
              Network(device, ConfigFor(options, start, train_input, tokenizer),
                      start.Parameters(options, tokenizer)),
              tokenizer, ""};
  model.longest_utterance_seconds = options.waveform.joining.TypicalLongest(
      Percentile99Seconds(train_durations, train_input.Source(), options.max_utterance_seconds));
  start.Inherit(&model);
  FrozenParts(options).Check(model.network);
  const Corpus train(std::move(train_input), train_durations, *model.network.encoder, supervision,
                     options, Corpus::Use::kTraining);
  const Corpus dev(ModelInput(std::move(dev_source), model.transform), dev_durations,
                   *model.network.encoder, supervision, options, Corpus::Use::kEvaluation);

  // Decoding uses this bigram even if --den-graph replaces it in training.
  if (options.objective.HasMmi())
    model.network.bigram = train.EstimateBigram(tokenizer.VocabSize());
  const std::optional<Denominator> denominator = DenominatorFor(model.network, supervision);

  if (!model.features)
    JEBENA_WARN << paths.train
                << " has no feats.conf, so the model will decode stored features only. "
                << "--feature-config=FILE supplies their settings.";
  JEBENA_LOG << "Training on " << DurationText(train.Seconds())
             << " of audio (utterances: " << train.NumUsable()
             << ") with --encoder=" << options.architecture.encoder << ", --size=" << options.size
             << " (" << model.network.NumParameters()
             << " parameters), --objective=" << options.objective.objective
             << ", --num-epochs=" << options.num_epochs
             << ", --batch-seconds=" << options.batch_seconds
             << " and --num-threads=" << NumThreads() << ", on " << device.Name()
             << (group->WorldSize() > 1 ? " in each of " + Counted(group->WorldSize(), "rank") : "")
             << ".";
  LogWhatTrains(model.network, options);
  if (data.targets) AddTeacherProjection(data.targets->Dim(), options.seed, &model.network);

  std::optional<DirectoryLock> lock;
  if (group->IsRoot()) {
    lock.emplace(paths.experiment);
    RemoveAbandonedOutputs(paths.experiment);
    CheckAudioIsUnchanged(paths.experiment, train.Dir(), train_durations.total_seconds,
                          run.allow_changed_audio);
    CheckDevAudioIsUnchanged(paths.experiment, dev.Dir(), dev_durations.total_seconds,
                             run.allow_changed_audio);
    known_lengths.SaveIfRunIsNew(train_durations);
  }
  Trainer(
      {model, train, dev, denominator ? &*denominator : nullptr, options, run, paths.experiment},
      group)
      .Run();
}

}  // namespace

void TrainModel(const TrainPaths &paths, const GivenOptions &given, const RunOptions &run) {
  const Ranks ranks(run.ranks);
  ProcessGroup group(ranks);
  group.Run([&] {
    run.Check();
    DeviceOptions device = given.Values().device;
    device.prefers_bf16 = true;
    const EarlierRun earlier = EarlierRun::In(paths.experiment);
    if (device.precision == "auto") device.precision = earlier.precision;
    TrainOnRank(paths, given, run, earlier, ranks.OpenDevice(device), &group);
  });
}

}  // namespace jebena
