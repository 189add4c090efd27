#include "train/step_runner.h"

#include "base/strings.h"
#include "model/conformer/conformer_modules.h"
#include "train/checkpoint_files.h"
#include "train/divergence.h"
#include "train/replay.h"
#include "train/steps.h"

namespace jebena {
namespace {

constexpr Index kRecentSteps = 20, kMaxSpoiltSteps = 10;

}  // namespace

StepRunner::StepRunner(const Model &model, Optimizer *optimizer, const Denominator *denominator,
                       const TrainOptions &options, std::string directory, BatchFeed *feed,
                       Team *team)
    : model_(model),
      trained_(model.network.TrainedParameters()),
      optimizer_(*optimizer),
      denominator_(denominator),
      options_(options),
      directory_(std::move(directory)),
      feed_(*feed),
      team_(*team) {}

void StepRunner::Start(const StepRecord &record, Share share) {
  const Network &network = model_.network;
  Step &step = in_flight_.emplace_back(Step{record, std::move(share)});
  try {
    if (record.tally.utterances > 0) {
      feed_.Run(&step.share, [&] {
        step.losses =
            AccumulateGradients(network, step.share.parts, options_, record.number, denominator_);
      });
      if (team_.Count() > 1) CombineRanks();
      step.report = optimizer_.Update(record.learning_rate);
      DropGradients(network);
    }
    step.end = network.GetDevice().StartDownload(nullptr, 0);
  } catch (const Error &error) {
    SaveStepsAndFail(error);
  }
}

// What each rank has learnt from its own share is averaged, so that any rank's state is the run's.
// A Whiten then rests if it was idle on any rank, which agrees with what that rank remembers.
void StepRunner::CombineRanks() const {
  const ParameterStore &store = model_.network.store;
  std::vector<Tensor> gradients, statistics;
  for (const NamedTensor &parameter : trained_) gradients.push_back(parameter.tensor.Grad().Sum());
  for (const NamedTensor &state : store.training_state) statistics.push_back(state.tensor);
  for (const auto &[name, tensor] : store.parameters)
    if (NormLayer::IsRunningStatistic(name)) statistics.push_back(tensor);
  team_.Combine(std::move(gradients), statistics);
}

StepRecord StepRunner::Finish() {
  try {
    in_flight_.front().end->Await();
  } catch (const Error &error) {
    SaveStepsAndFail(error);
  }
  Step step = std::move(in_flight_.front());
  in_flight_.pop_front();
  StepRecord record = step.record;
  for (const PendingLosses &part : step.losses) record.losses += part.Await();
  SumOverRanks(&record.losses, &team_);
  record.num_parts = Size(step.share.parts);
  team_.Sum(&record.num_parts);
  try {
    record.clipping = step.report();
  } catch (const Error &error) {
    if (!last_spoilt_) last_spoilt_ = std::move(step);
    DiagnoseAndFail(error.what());
  }
  if (!record.clipping.finite) NoteSpoilt(std::move(step));
  return record;
}

void StepRunner::NoteSpoilt(Step step) {
  const Index number = step.record.number;
  std::string account = Join(step.share.Ids());
  if (num_saved_++ < kMaxSpoiltSteps && !account.empty())
    account += " (" + Save(step, "skipped-step") + ")";
  JEBENA_WARN << "The loss or the gradient of step " << number
              << " is not finite, and was left out. Its utterances: "
              << Trim(Join(team_.Gather(account)));
  last_spoilt_ = std::move(step);
  spoilt_steps_.push_back(number);
  while (spoilt_steps_.front() <= number - kRecentSteps) spoilt_steps_.pop_front();
  if (Size(spoilt_steps_) >= kMaxSpoiltSteps)
    DiagnoseAndFail("Training has diverged: " + std::to_string(kMaxSpoiltSteps) + " of the steps " +
                    std::to_string(spoilt_steps_.front()) + " to " + std::to_string(number) +
                    " were not finite. Try a lower --base-lr.");
}

// Each rank saves its own share, since no other has it.
std::string StepRunner::Save(const Step &step, const std::string &stem) const {
  const std::string rank = team_.Count() > 1 ? "rank-" + std::to_string(team_.Rank()) + "-" : "";
  const std::string path = NumberedPath(directory_, rank + stem, step.record.number);
  try {
    SaveStep(model_, step.share.parts, options_, step.record.number, path);
  } catch (const Error &error) {
    return error.what();
  }
  return "asr-train --replay=" + path + " runs it alone.";
}

// A GPU's fault may belong to any step in flight.
void StepRunner::SaveStepsAndFail(const Error &error) const {
  std::string account;
  for (const Step &step : in_flight_)
    account += " Step " + std::to_string(step.record.number) + " has " +
               DescribeParts(step.share.parts) + "; " + Save(step, "failed-step");
  JEBENA_ERROR << "Training failed. " << error.what() << account;
}

void StepRunner::DiagnoseAndFail(const std::string &symptom) const {
  const Index number = last_spoilt_->record.number;
  const std::string own =
      FindFirstFailure(model_.network, last_spoilt_->share.parts, options_, number, denominator_);
  for (const std::string &finding : team_.Gather(own))
    if (!finding.empty())
      JEBENA_ERROR << symptom << " Step " << number << " was run again. " << finding;
  JEBENA_ERROR << symptom << " When step " << number << " was run again, no layer overflowed.";
}

}  // namespace jebena
