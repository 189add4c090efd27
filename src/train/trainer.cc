#include "train/trainer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/files.h"
#include "base/stop_signals.h"
#include "base/strings.h"
#include "model/heard_noise.h"
#include "train/checkpoint_files.h"
#include "train/feed/frozen_outputs.h"
#include "train/init/large_model_preset.h"
#include "train/init/time_estimate.h"

namespace jebena {
namespace {

// The first step at which every term of the objective has its full weight.
Index FirstWarmStep(const ObjectiveOptions &objective) {
  return 1 +
         std::max(objective.loss_warmup_steps, objective.HasMmi() ? objective.ctc_warmup_steps : 0);
}

// Unless the user has chosen, a short run is evaluated often enough to draw a curve.
Index StepsBetweenEvaluations(const TrainOptions &options, const Corpus &train) {
  if (options.dev_steps > 0) return options.dev_steps;
  constexpr Index kMinEvaluations = 8;
  Index limit = kMinEvaluations * options.long_run_dev_steps;
  if (options.max_steps > 0) limit = std::min(limit, options.max_steps);
  Index num_steps = 0;
  for (Index epoch = 0; epoch < options.num_epochs && num_steps < limit; ++epoch)
    num_steps += Size(train.PlanEpoch(epoch));
  return std::max<Index>(std::min(num_steps, limit) / kMinEvaluations, 1);
}

}  // namespace

Trainer::Trainer(TrainingJob job, ProcessGroup *group)
    : job_(std::move(job)),
      options_(job_.options),
      network_(job_.model.network),
      group_(*group),
      identity_(Identity()),
      state_(network_, options_.optimizer),
      predictor_(network_, job_.train.GetSupervision(), options_),
      dev_steps_(StepsBetweenEvaluations(options_, job_.train)) {}

std::string Trainer::Identity() const {
  const Model &model = job_.model;
  std::string identity =
      options_.DefiningText() + "the training data=" + job_.train.Fingerprint() +
      "\nthe tokeniser's hash=" + std::to_string(RandomKey::Hash(model.tokenizer.Serialized())) +
      "\nthe hash of --den-graph=" + std::to_string(job_.train.GetSupervision().DenGraphHash()) +
      "\n";
  // Settings that were unknown may be supplied later.
  if (model.features)
    identity += "the feature configuration=" + Join(SplitWords(model.features->ToText())) + "\n";
  return identity;
}

void Trainer::Run() {
  const MemoryBudget memory(job_.run.MaxMemoryBytes(), network_, job_.train, job_.dev,
                            options_.batch_seconds, group_.WorldSize(), group_.LocalWorldSize());
  Resume();
  AgreeOnBudget(memory);
  if (saved_step_ == 0 && !options_.init.empty() && IsLargeModel(network_) &&
      network_.GetDevice().IsHost())
    LogTimeEstimate(network_, options_, job_.train, job_.dev, dev_steps_, group_.WorldSize());
  if (options_.keep_frozen_output) KeepFrozenOutputs();
  const Index budget = state_.budget->bytes;
  train_feed_.emplace(job_.train, FirstWarmStep(options_.objective), predictor_, budget, &group_);
  dev_feed_.emplace(job_.dev, std::nullopt, predictor_, budget, &group_);
  runner_.emplace(job_.model, state_.optimizer.get(), job_.denominator, options_, job_.directory,
                  &*train_feed_, &group_);
  const StopSignals signals;
  if (group_.IsRoot()) log_.emplace(job_.directory, saved_step_, options_, group_.WorldSize());
  while (!IsDone()) RunEpoch();
  SaveCheckpoint();
  WriteFinalModel();
  if (group_.IsRoot() && state_.position.epoch >= options_.num_epochs)
    FrozenOutputs::Remove(job_.directory);
}

void Trainer::KeepFrozenOutputs() {
  const auto fill = [&](const Corpus &corpus, const char *name) {
    corpus.GetFrozenOutputs().Fill(corpus, network_, options_, job_.directory, name, &group_);
  };
  if (!IsDone()) fill(job_.train, "train");
  fill(job_.dev, "dev");
}

// The root rank chooses the checkpoint, and the others follow.
void Trainer::Resume() {
  const std::string &directory = job_.directory;
  if (group_.IsRoot() && HasCheckpoint(directory)) {
    LoadLatestCheckpoint(directory, identity_, &state_);
    JEBENA_LOG << "Resuming after step " << state_.position.step << ".";
    saved_step_ = state_.position.step;
  } else if (group_.IsRoot() && FileExists(directory + kFinalModelName)) {
    JEBENA_ERROR << directory << kFinalModelName
                 << " exists, and there is no checkpoint to go on from. Remove it, or train in "
                    "another directory.";
  }
  group_.AllReduce(&saved_step_);
  if (!group_.IsRoot() && saved_step_ > 0) state_.Load(directory + kCheckpointName, identity_);
  const std::string view = identity_ + std::to_string(state_.position.step) + " " +
                           std::to_string(options_.num_epochs) + " " + std::to_string(dev_steps_) +
                           " " + job_.dev.Fingerprint();
  const std::vector<std::string> views = group_.AllGather(std::to_string(RandomKey::Hash(view)));
  for (Index rank = 1; rank < Size(views); ++rank)
    if (views[rank] != views[0])
      JEBENA_ERROR << "Rank " << rank << " has other options, data or checkpoints than rank 0. "
                   << "All ranks must see the same files.";
}

void Trainer::AgreeOnBudget(const MemoryBudget &memory) {
  StepBudget budget = memory.Choose(state_.budget);
  for (const std::string &bytes : group_.AllGather(std::to_string(budget.bytes)))
    budget.bytes = std::min(budget.bytes, ParseNumber<Index>(bytes).value());
  memory.Log(budget);
  state_.budget = budget;
}

bool Trainer::IsDone() const {
  return state_.position.epoch >= options_.num_epochs ||
         (options_.max_steps > 0 && state_.position.step >= options_.max_steps);
}

void Trainer::RunEpoch() {
  Position &position = state_.position;
  const Index epoch = position.epoch, step_before_epoch = position.step - position.batch;
  const BatchPlan plan = job_.train.PlanEpoch(epoch);
  if (position.batch >= Size(plan))
    JEBENA_ERROR << job_.directory << kCheckpointName
                 << " is damaged: it stands beyond the end of its epoch.";
  Prefetcher<Shard> shards(position.batch, Size(plan), [&](Index i) {
    return train_feed_->Load(plan[i], step_before_epoch + i + 1);
  });
  for (Index num_failed = 0; position.epoch == epoch && !IsDone();) {
    Shard shard = NextShard(&shards);
    StepRecord step{position.step + 1, epoch};
    step.counts = train_feed_->SumCounts(shard);
    // The signal may also have ended the commands that were fetching this shard's audio.
    if (group_.IsAskedToStop()) Stop();
    CheckFailures(num_failed += step.counts.failed);
    if (position.batch == 0) step.num_excluded = job_.train.NumExcluded();
    step.progress = (static_cast<double>(epoch) +
                     static_cast<double>(position.batch + 1) / static_cast<double>(Size(plan))) /
                    static_cast<double>(options_.num_epochs);
    step.learning_rate = LearningRate(options_.learning_rate, step.number, epoch, step.progress);

    runner_->Start(step, std::move(shard));
    ++position.step;
    UpdateAverage(step.progress);
    if (++position.batch == Size(plan)) position = {position.step, epoch + 1, 0};
    // A GPU is kept a step ahead of the log, so that it never waits for the host; but not where the
    // parameters are about to be read.
    checkpoint_is_due_ |= position.step % options_.checkpoint_steps == 0;
    const bool writes_model = position.epoch > epoch && job_.run.keep_epochs > 0;
    const bool runs_ahead = network_.GetDevice().IsGpu() && !checkpoint_is_due_ && !writes_model &&
                            !IsDone() && position.step % dev_steps_ != 0;
    FinishSteps(runs_ahead ? 1 : 0);
    if (writes_model) WriteEpochModel();
    // A state that may have diverged must not push out the good ones.
    if (checkpoint_is_due_ && last_step_was_finite_) SaveCheckpoint();
  }
}

// The steps before a fault of the machine are valid, so a single rank saves them. Several ranks
// cannot, since the others have not seen the fault.
Shard Trainer::NextShard(Prefetcher<Shard> *shards) {
  try {
    return shards->Next().value();
  } catch (const MachineError &error) {
    if (group_.WorldSize() == 1) {
      FinishSteps(0);
      if (last_step_was_finite_) SaveCheckpoint();
    }
    JEBENA_MACHINE_ERROR << error.what() << " Once that is put right, the same command resumes.";
  }
}

// No checkpoint is written, so that a resumed run does not go without the lost utterances.
void Trainer::CheckFailures(Index num_failed) const {
  const Index num_usable = train_feed_->NumUsable();
  if (num_failed == num_usable)
    JEBENA_ERROR << "No utterance of " << job_.train.Path() << " can be read.";
  if (!job_.run.ToleratesUnreadable(num_failed, num_usable))
    JEBENA_ERROR << num_failed << " of the " << num_usable << " utterances of " << job_.train.Path()
                 << " have failed in this epoch; the warnings say why. Restore their audio, or "
                    "raise --max-unreadable, and run the same command again.";
}

void Trainer::UpdateAverage(double progress) {
  if (progress <= options_.average_from) {
    // A run that was extended has snapshots from what is no longer its end.
    state_.average.Clear();
  } else if (state_.position.step % options_.average_steps == 0 || progress >= 1) {
    state_.average.Add();
  }
}

void Trainer::FinishSteps(Index num_left) {
  while (runner_->NumInFlight() > num_left) {
    const StepRecord step = runner_->Finish();
    last_step_was_finite_ = step.clipping.finite;
    if (log_) log_->Note(step);
    std::optional<Evaluation> dev;
    if (step.number % dev_steps_ == 0) {
      constexpr Index kStepsToAlign = 1000;
      dev = EvaluateAndLog("step " + std::to_string(step.number),
                           step.number >= FirstWarmStep(options_.objective) + kStepsToAlign);
    }
    if (log_) log_->AppendMetrics(step, dev, PeakMemory(network_.GetDevice()));
  }
}

std::optional<Evaluation> Trainer::EvaluateAndLog(const std::string &label, bool gives_advice) {
  std::optional<Evaluation> dev =
      Evaluate(network_, options_, job_.denominator, &*dev_feed_, &group_);
  if (!dev) return dev;
  JEBENA_LOG << label
             << fmt::format(": dev loss {:.4f}, dev WER {:.2f}%",
                            dev->losses.PerFrame(dev->losses.total),
                            dev->score.Errors().WordErrorRate());
  if (const std::string advice = dev->score.Advice(); gives_advice && !advice.empty())
    JEBENA_WARN << advice;
  return dev;
}

void Trainer::SaveCheckpoint() {
  if (group_.IsRoot() && state_.position.step != saved_step_)
    AddCheckpoint(job_.directory, identity_, state_, saved_step_, job_.run.keep_checkpoints);
  saved_step_ = state_.position.step;
  checkpoint_is_due_ = false;
}

std::string Trainer::SummaryOfData() const {
  return (job_.train.HasSyntheticClips() ? kHeardNoiseLine : "") + options_.teacher.summary;
}

void Trainer::WriteEpochModel() {
  if (!group_.IsRoot() || !last_step_was_finite_) return;
  const Position &position = state_.position;
  job_.model.training_summary = "training steps: " + std::to_string(position.step) +
                                "\nepochs: " + std::to_string(position.epoch) + "\n" +
                                SummaryOfData();
  job_.model.Save(NumberedPath(job_.directory, "epoch", position.epoch));
  KeepNumberedFiles(job_.directory, "epoch", position.epoch, job_.run.keep_epochs);
}

void Trainer::WriteFinalModel() {
  const Index num_snapshots = state_.average.Count();
  if (num_snapshots > 0) state_.average.WriteMean(state_.store.Variables());
  const std::optional<Evaluation> dev =
      EvaluateAndLog("final model", state_.position.epoch >= options_.num_epochs);
  if (!dev) Stop();
  if (!std::isfinite(dev->losses.total))
    JEBENA_ERROR << "Training has diverged: the dev loss is not finite. Lower --base-lr, and train "
                    "in a new directory.";
  if (!group_.IsRoot()) return;
  job_.model.training_summary =
      "training steps: " + std::to_string(state_.position.step) +
      "\nsnapshots averaged: " + std::to_string(num_snapshots) +
      fmt::format("\ntraining hours: {:.2f}\ndev WER: {:.2f}\n", job_.train.Seconds() / 3600,
                  dev->score.Errors().WordErrorRate());
  if (const auto fit = dev->confidences.Fit()) job_.model.training_summary += fit->SummaryLine();
  job_.model.training_summary += SummaryOfData();
  const std::string path = job_.directory + kFinalModelName;
  job_.model.Save(path);
  log_->AddFinalModel(state_.position.step, *dev);
  JEBENA_LOG << "Wrote " << path << ". Utterances skipped: " << train_feed_->NumSkipped()
             << " in training, " << dev_feed_->NumSkipped() << " in dev. Peak memory: "
             << DivideRoundingUp(PeakMemory(network_.GetDevice()), 1 << 20) << " MiB.";
}

void Trainer::Stop() {
  FinishSteps(0);
  SaveCheckpoint();
  JEBENA_ERROR << "Stopped by a signal after step " << saved_step_
               << ", which is saved. The same command resumes.";
}

}  // namespace jebena
