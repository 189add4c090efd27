#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <vector>

#include "recognizer/engine/job.h"

namespace jebena {

// Decides which of the waiting jobs make the engine's next step, and whose thread runs it. Live
// jobs and those of files have a lane each, and the lanes step side by side, so that a speaker
// never waits for a file's step to end. Within a lane, callers take turns. The engine's mutex
// guards it.
class StepQueue {
 public:
  // Files start no step while a live job waits, unless this many live steps have begun since their
  // last.
  static constexpr int kMaxLiveStepsInARow = 64;

  // A thread that waits for its jobs.
  struct Caller {
    Index num_left = 0;
    bool is_stepping = false;
    std::exception_ptr bug;
    std::condition_variable wake;
  };
  struct Ticket {
    Job *job;
    Caller *caller;
    bool is_pushed = false;  // Whether a stream has been given the job's frames.
  };
  // Pieces for one search, or the next chunk of several streams. The first ticket's caller runs it.
  struct Step {
    std::vector<Ticket> tickets;
    bool is_serial;  // Whether it must leave the compute pool alone.
  };

  // A step may use `num_threads` threads, and all steps of a lane together `num_processors`.
  StepQueue(Index max_frames, int num_threads, int num_processors)
      : max_frames_(max_frames), num_threads_(num_threads), num_processors_(num_processors) {}

  void Add(Job *job, Caller *caller);
  // Gives the caller's jobs that are still waiting a fault.
  void Withdraw(Caller *caller);
  // Who should call Take; null if no step can start now.
  Caller *NextCaller() const;
  Step Take();
  // Queues the streams that have more chunks again, and wakes the callers who are done.
  void Finish(const Step &step, const std::exception_ptr &bug);

 private:
  struct Lane {
    std::deque<Ticket> waiting;
    int num_steps = 0, num_threads = 0;  // Of the steps that are running.
  };

  // The first ticket of the lane's next step; null if none can start now.
  const Ticket *Leader(const Lane &lane) const;
  const Ticket *Leader() const;
  bool IsSerial(const Lane &lane) const;
  Index FrameLimit(const Lane &lane, bool is_serial) const;
  Lane &LaneOf(const Job &job) { return job.is_live ? live_ : files_; }

  Index max_frames_;
  int num_threads_, num_processors_;
  Lane live_, files_;
  int num_live_steps_in_a_row_ = 0;
};

}  // namespace jebena
