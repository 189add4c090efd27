#include "recognizer/engine/step_queue.h"

#include <algorithm>
#include <set>
#include <utility>

namespace jebena {

void StepQueue::Add(Job *job, Caller *caller) {
  LaneOf(*job).waiting.push_back({job, caller});
  ++caller->num_left;
}

void StepQueue::Withdraw(Caller *caller) {
  for (Lane *lane : {&live_, &files_}) {
    for (const Ticket &ticket : std::exchange(lane->waiting, {})) {
      if (ticket.caller != caller) {
        lane->waiting.push_back(ticket);
        continue;
      }
      ticket.job->fault = "No one waits for it.";
      --caller->num_left;
    }
  }
}

// With a caller for each thread, each runs a step of its own, and no thread waits for another.
bool StepQueue::IsSerial(const Lane &lane) const {
  if (num_threads_ == 1 || &lane == &live_) return false;
  std::set<const Caller *> idle;
  for (const Ticket &ticket : lane.waiting) {
    if (!ticket.caller->is_stepping) idle.insert(ticket.caller);
    if (lane.num_steps + Size(idle) >= num_threads_) return true;
  }
  return false;
}

const StepQueue::Ticket *StepQueue::Leader(const Lane &lane) const {
  if (lane.num_threads + (IsSerial(lane) ? 1 : num_threads_) > num_processors_) return nullptr;
  const auto first = std::find_if(lane.waiting.begin(), lane.waiting.end(),
                                  [](const Ticket &ticket) { return !ticket.caller->is_stepping; });
  return first == lane.waiting.end() ? nullptr : &*first;
}

const StepQueue::Ticket *StepQueue::Leader() const {
  const bool is_files_turn =
      live_.waiting.empty() || num_live_steps_in_a_row_ == kMaxLiveStepsInARow;
  const Ticket *of_files = is_files_turn ? Leader(files_) : nullptr;
  return of_files != nullptr ? of_files : Leader(live_);
}

StepQueue::Caller *StepQueue::NextCaller() const {
  const Ticket *leader = Leader();
  return leader != nullptr ? leader->caller : nullptr;
}

// Fewer frames than the least would not repay the reading of the weights.
Index StepQueue::FrameLimit(const Lane &lane, bool is_serial) const {
  constexpr Index kLeastFrames = 1000, kMostSerialFrames = 3000;
  if (&lane == &live_) return max_frames_;
  // While someone speaks, files take short steps, after each of which they can give way.
  if (num_live_steps_in_a_row_ > 0)
    return std::min(max_frames_, kLeastFrames * (is_serial ? 1 : num_threads_));
  if (!is_serial) return max_frames_;
  Index num_frames = 0;
  for (const Ticket &ticket : lane.waiting) num_frames += ticket.job->NumFrames();
  return std::min(max_frames_,
                  std::clamp(num_frames / num_threads_, kLeastFrames, kMostSerialFrames));
}

StepQueue::Step StepQueue::Take() {
  const Ticket leader = *Leader();
  Lane &lane = LaneOf(*leader.job);
  Step step{{leader}, IsSerial(lane)};
  Index frames_left = FrameLimit(lane, step.is_serial) - leader.job->NumFrames();
  std::set<const Caller *> served{leader.caller};
  for (const Ticket &ticket : std::exchange(lane.waiting, {})) {
    const Job &job = *ticket.job;
    if (&job == leader.job) continue;
    // A stream has no search here, and only one chunk of its frames is in the step.
    if (job.search != leader.job->search ||
        (job.stream == nullptr && job.NumFrames() > frames_left)) {
      lane.waiting.push_back(ticket);
      continue;
    }
    frames_left -= job.NumFrames();
    served.insert(ticket.caller);
    step.tickets.push_back(ticket);
  }
  std::stable_partition(lane.waiting.begin(), lane.waiting.end(),
                        [&](const Ticket &ticket) { return served.count(ticket.caller) == 0; });
  leader.caller->is_stepping = true;
  ++lane.num_steps;
  lane.num_threads += step.is_serial ? 1 : num_threads_;
  num_live_steps_in_a_row_ =
      leader.job->is_live ? std::min(num_live_steps_in_a_row_ + 1, kMaxLiveStepsInARow) : 0;
  return step;
}

void StepQueue::Finish(const Step &step, const std::exception_ptr &bug) {
  const Ticket &leader = step.tickets.front();
  Lane &lane = LaneOf(*leader.job);
  leader.caller->is_stepping = false;
  --lane.num_steps;
  lane.num_threads -= step.is_serial ? 1 : num_threads_;
  // Those who came during the step go before its own caller's further jobs.
  std::stable_partition(lane.waiting.begin(), lane.waiting.end(),
                        [&](const Ticket &ticket) { return ticket.caller != leader.caller; });
  for (const Ticket &ticket : step.tickets) {
    const Job &job = *ticket.job;
    if (bug) ticket.caller->bug = bug;
    if (!bug && job.fault.empty() && job.stream != nullptr && job.stream->HasChunk())
      lane.waiting.push_back(ticket);
    else if (--ticket.caller->num_left == 0)
      ticket.caller->wake.notify_one();
  }
}

}  // namespace jebena
