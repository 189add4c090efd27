#include "train/step_runner.h"

#include "base/strings.h"
#include "nn/layers/norm_layer.h"
#include "train/checkpoint_files.h"
#include "train/divergence.h"
#include "train/replay.h"
#include "train/steps.h"

namespace jebena {
namespace {

constexpr Index kRecentSteps = 20, kMaxNonFiniteSteps = 10;

}  // namespace

StepRunner::StepRunner(const Model &model, Optimizer *optimizer, const Denominator *denominator,
                       const TrainOptions &options, std::string directory, BatchFeed *feed,
                       ProcessGroup *group)
    : model_(model),
      trained_(model.network.TrainedParameters()),
      optimizer_(*optimizer),
      denominator_(denominator),
      options_(options),
      directory_(std::move(directory)),
      feed_(*feed),
      group_(*group) {}

void StepRunner::Start(const StepRecord &record, Shard shard) {
  const Network &network = model_.network;
  Step &step = in_flight_.emplace_back(Step{record, std::move(shard)});
  try {
    if (record.counts.utterances > 0) {
      RunPasses(&step);
      const std::unique_ptr<Deadline> deadline = group_.GetRanks().WatchGpu();
      step.report = optimizer_.Update(record.learning_rate);
      DropGradients(network);
    }
    step.end = network.GetDevice().StartDownload(nullptr, 0);
  } catch (const Error &error) {
    SaveStepsAndFail(error);
  }
}

// Leaves the gradients summed over the ranks. GPUs exchange them during the backward pass.
void StepRunner::RunPasses(Step *step) const {
  const Ranks &ranks = group_.GetRanks();
  std::optional<GradientBuckets> buckets;
  if (ranks.SumsBetweenGpus()) {
    std::vector<Tensor> parameters;
    parameters.reserve(trained_.size());
    for (const NamedTensor &parameter : trained_) parameters.push_back(parameter.tensor);
    buckets.emplace(parameters, ranks.BucketBytes(),
                    [&](const std::vector<Tensor> &bucket) { ranks.StartSum(bucket); });
  }
  {
    const std::unique_ptr<Deadline> deadline = ranks.WatchGpu();
    feed_.Run(&step->shard, [&] {
      step->losses =
          AccumulateGradients(model_.network, step->shard.parts, options_, step->record.number,
                              denominator_, buckets ? &*buckets : nullptr);
    });
    if (buckets) buckets->Finish();
  }
  if (group_.WorldSize() > 1) AllReduceGradients(/*are_sent=*/buckets.has_value());
}

// Gradients are summed. The regularisers' state and batch norm's statistics are averaged, so that
// any rank could write the checkpoint. A Whiten's flag is then non-zero if its metric was below the
// limit on any rank, which agrees with that rank's copy on the host.
void StepRunner::AllReduceGradients(bool are_sent) const {
  const ParameterStore &store = model_.network.store;
  std::vector<Tensor> gradients, statistics;
  if (!are_sent)
    for (const NamedTensor &parameter : trained_)
      gradients.push_back(parameter.tensor.Grad().Sum());
  for (const NamedTensor &state : store.training_state) statistics.push_back(state.tensor);
  for (const auto &[name, tensor] : store.Variables())
    if (NormLayer::IsRunningStatistic(name)) statistics.push_back(tensor);
  group_.AllReduceTensors(std::move(gradients), statistics);
}

StepRecord StepRunner::Finish() {
  try {
    group_.GetRanks().Await(*in_flight_.front().end);
  } catch (const Error &error) {
    SaveStepsAndFail(error);
  }
  Step step = std::move(in_flight_.front());
  in_flight_.pop_front();
  StepRecord record = step.record;
  for (const PendingLosses &part : step.losses) record.losses += part.Await();
  SumOverRanks(&record.losses, &group_);
  record.num_parts = Size(step.shard.parts);
  group_.AllReduce(&record.num_parts);
  try {
    record.clipping = step.report();
  } catch (const Error &error) {
    if (!last_non_finite_) last_non_finite_ = std::move(step);
    DiagnoseAndFail(error.what());
  }
  if (!record.clipping.finite) HandleNonFinite(std::move(step));
  return record;
}

void StepRunner::HandleNonFinite(Step step) {
  const Index number = step.record.number;
  std::string account = Join(step.shard.Ids());
  if (num_saved_++ < kMaxNonFiniteSteps && !account.empty())
    account += " (" + Save(step, "skipped-step") + ")";
  JEBENA_WARN << "The loss or the gradient of step " << number
              << " is not finite, and was left out. Its utterances: "
              << Trim(Join(group_.AllGather(account)));
  last_non_finite_ = std::move(step);
  non_finite_steps_.push_back(number);
  while (non_finite_steps_.front() <= number - kRecentSteps) non_finite_steps_.pop_front();
  if (Size(non_finite_steps_) >= kMaxNonFiniteSteps)
    DiagnoseAndFail("Training has diverged: " + std::to_string(kMaxNonFiniteSteps) +
                    " of the steps " + std::to_string(non_finite_steps_.front()) + " to " +
                    std::to_string(number) + " were not finite. Try a lower --base-lr.");
}

// Each rank saves its own shard, since no other has it.
std::string StepRunner::Save(const Step &step, const std::string &stem) const {
  const std::string rank =
      group_.WorldSize() > 1 ? "rank-" + std::to_string(group_.Rank()) + "-" : "";
  const std::string path = NumberedPath(directory_, rank + stem, step.record.number);
  try {
    SaveStep(model_, step.shard.parts, options_, step.record.number, path);
  } catch (const Error &error) {
    return error.what();
  }
  return "asr-train --replay=" + path + " runs it alone.";
}

// A GPU's fault may belong to any step in flight.
void StepRunner::SaveStepsAndFail(const Error &error) const {
  if (group_.GetRanks().SumsBetweenGpus()) group_.FailAlone();
  std::string account;
  for (const Step &step : in_flight_)
    account += " Step " + std::to_string(step.record.number) + " has " +
               DescribeParts(step.shard.parts) + "; " + Save(step, "failed-step");
  JEBENA_ERROR << "Training failed. " << error.what() << account;
}

void StepRunner::DiagnoseAndFail(const std::string &symptom) const {
  const Index number = last_non_finite_->record.number;
  const std::string own = FindFirstFailure(model_.network, last_non_finite_->shard.parts, options_,
                                           number, denominator_);
  for (const std::string &finding : group_.AllGather(own))
    if (!finding.empty())
      JEBENA_ERROR << symptom << " Step " << number << " was run again. " << finding;
  JEBENA_ERROR << symptom << " When step " << number << " was run again, no layer overflowed.";
}

}  // namespace jebena
