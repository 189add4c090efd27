#include "recognizer/engine/run_inputs.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <future>
#include <map>
#include <memory>
#include <new>
#include <utility>

#include "base/parallel.h"
#include "feat/fbank_batch.h"
#include "recognizer/engine/read_ahead.h"

namespace jebena {
namespace {

// A job and its session. With no session, it marks the end of its input, perhaps with a fault.
struct SessionJob {
  std::shared_ptr<Session> session;
  Job job;
};
using JobRound = std::vector<SessionJob>;

// A GPU's search takes a step for each frame of a batch's longest piece, so it pays to have pieces
// of one length together. Those who wait for a live input or a stream must not wait for that.
bool SortsByLength(const Engine &engine, const Inputs &inputs, const SessionOptions &options) {
  return engine.Loaded().GetModel().network.GetDevice().IsGpu() && !inputs.is_live &&
         options.streaming == nullptr;
}

// Reads inputs, and deals their jobs into rounds of about one batch, or of several for sorting.
class JobReader {
 public:
  JobReader(const Engine &engine, const Inputs &inputs, const SessionOptions &options)
      : engine_(engine),
        inputs_(inputs),
        options_(options),
        sorts_(SortsByLength(engine, inputs, options)),
        leaves_features_(sorts_ && inputs.open.audio &&
                         ComputesFeatures(engine.Loaded().GetModel().network.GetDevice().Traits(),
                                          engine.Loaded().FeatureSettings().fbank)) {}

  bool HasEnded() const { return open_.empty() && next_input_ == inputs_.count; }
  // Reads no more of an input that has failed, which if it is live might never end.
  void Abandon(Index input) { abandoned_ = input; }
  JobRound Next() { return options_.streaming != nullptr ? NextSideBySide() : NextInOrder(); }

 private:
  static constexpr Index kHeadStartFrames = 4000, kMaxJobs = 4096;  // Silent ones take no frames.
  static constexpr Index kMaxBatchesToSort = 8;

  struct Reading {
    Index input;
    std::function<FeatureBlock()> next{};
    std::unique_ptr<ReadAhead> ahead{};  // In its place, if a GPU computes the features.
    std::vector<std::shared_ptr<Session>> sessions{};
    std::deque<SessionJob> jobs{};
    Index num_frames = 0;
    bool has_ended = false;
  };

  // Reading ahead of a live input could wait for a speaker.
  void OpenUpTo(Index count) {
    while (Size(open_) < (inputs_.is_live ? 1 : count) && next_input_ < inputs_.count)
      open_.push_back({next_input_++});
  }

  void ForEachOpen(Index first, const std::function<void(Reading *)> &read) {
    if (Size(open_) == first + 1) return read(&open_.back());  // It can then use all threads.
    ParallelFor(Size(open_) - first, 1, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) read(&open_[first + i]);
    });
  }

  // Opens inputs until their audio is worth a launch, or until one must stay open.
  void OpenForGpu() {
    std::vector<ReadAhead *> all;
    Index num_frames = 0;
    for (bool has_long_input = false; !has_long_input && next_input_ < inputs_.count &&
                                      num_frames < ReadAhead::FramesAtOnce(engine_) &&
                                      Size(open_) < kMaxJobs;) {
      const Index first = Size(open_);
      OpenUpTo(first + Index{2} * NumThreads());
      ForEachOpen(first, [&](Reading *reading) {
        reading->ahead = std::make_unique<ReadAhead>(engine_, inputs_, reading->input);
        reading->ahead->Read(kHeadStartFrames);
      });
      for (Index i = first; i < Size(open_); ++i) {
        all.push_back(open_[i].ahead.get());
        num_frames += all.back()->NumFramesWaiting();
        has_long_input |= !all.back()->HasReadAll();
      }
    }
    ReadAhead::Compute(engine_, all);
  }

  // Threads start on several inputs at once, which finishes the short ones. A long one is read only
  // as its jobs are taken.
  JobRound NextInOrder() {
    const Index max_frames = num_batches_ * engine_.MaxBatchFrames();
    // Rounds grow from one batch, so that the first results come soon.
    if (sorts_) num_batches_ = std::min(2 * num_batches_, kMaxBatchesToSort);
    JobRound round;
    for (Index num_frames = 0; !HasEnded();) {
      if (open_.empty()) {
        if (leaves_features_)
          OpenForGpu();
        else
          OpenUpTo(Index{2} * NumThreads());
        ForEachOpen(0, [&](Reading *reading) {
          while (!inputs_.is_live && !reading->has_ended &&
                 (reading->ahead ? !reading->ahead->HasRunOut()
                                 : reading->num_frames < kHeadStartFrames))
            ReadOn(reading);
        });
      }
      Reading &front = open_.front();
      while (front.jobs.empty()) ReadOn(&front);
      num_frames += front.jobs.front().job.NumFrames();
      if (!round.empty() && (num_frames > max_frames || Size(round) == kMaxJobs)) break;
      round.push_back(std::move(front.jobs.front()));
      front.jobs.pop_front();
      if (round.back().session != nullptr) continue;
      open_.pop_front();
      if (inputs_.is_live && !round.back().job.fault.empty()) break;
    }
    return round;
  }

  // One block of each of many inputs, whose chunks then share steps.
  JobRound NextSideBySide() {
    constexpr Index kFramesPerStream = 750, kMaxStreams = 256;  // The first is about a block.
    const bool is_causal = engine_.Loaded().GetModel().network.encoder->Chunks().has_value();
    const Index num_streams =
        is_causal ? std::clamp<Index>(engine_.MaxBatchFrames() / kFramesPerStream, 1, kMaxStreams)
                  : Index{2} * NumThreads();
    // A data directory gives each utterance as one block, so long ones must be fewer.
    for (Index num_read = 0, num_frames = 0;; num_read = Size(open_)) {
      if (num_frames < 2 * engine_.MaxBatchFrames())
        OpenUpTo(std::min(num_streams, num_read + NumThreads()));
      if (num_read == Size(open_)) break;
      ForEachOpen(num_read, [this](Reading *reading) { ReadOn(reading); });
      for (Index i = num_read; i < Size(open_); ++i)
        num_frames += std::exchange(open_[i].num_frames, 0);
    }
    JobRound round;
    for (Reading &reading : std::exchange(open_, {})) {
      for (SessionJob &job : std::exchange(reading.jobs, {})) round.push_back(std::move(job));
      if (!reading.has_ended) open_.push_back(std::move(reading));
    }
    return round;
  }

  void ReadOn(Reading *reading) const {
    Job end{{static_cast<std::size_t>(reading->input)}};
    try {
      ReadBlock(reading);
    } catch (const Error &error) {
      end.fault = error.what();
    } catch (const std::bad_alloc &) {
      end.fault = "Out of memory while reading " + inputs_.name(reading->input) +
                  ". Lower --num-threads, or cut it with a segments file.";
    }
    if (!end.fault.empty() || reading->input == abandoned_) reading->has_ended = true;
    if (!reading->has_ended) return;
    reading->next = nullptr;
    reading->ahead = nullptr;
    reading->jobs.push_back({nullptr, std::move(end)});
  }

  void ReadBlock(Reading *reading) const {
    if (!reading->next && !reading->ahead) reading->next = inputs_.open(reading->input);
    FeatureBlock block = reading->ahead ? reading->ahead->Next() : reading->next();
    reading->has_ended = block.is_last;
    const int num_signals = static_cast<int>(block.signals.size());
    for (int i = 0; i < num_signals; ++i) {
      const Origin origin{static_cast<std::size_t>(reading->input), num_signals > 1 ? i : -1,
                          num_signals};
      if (i == Size(reading->sessions))
        reading->sessions.push_back(std::make_shared<Session>(
            engine_, options_, origin, inputs_.speaker_mean(reading->input)));
      reading->num_frames += block.signals[i].NumRows();
      for (Job &job : reading->sessions[i]->Accept(std::move(block.signals[i]), block.is_last))
        reading->jobs.push_back({reading->sessions[i], std::move(job)});
    }
  }

  const Engine &engine_;
  const Inputs &inputs_;
  const SessionOptions &options_;
  bool sorts_, leaves_features_;
  std::deque<Reading> open_;
  Index next_input_ = 0, num_batches_ = 1;
  std::atomic<Index> abandoned_{-1};
};

}  // namespace

void RunInputs(const Engine &engine, const Inputs &inputs, const SessionOptions &options,
               const JobReceiver &receiver) {
  // --num-threads=1 on a CPU means one processor.
  const bool reads_ahead =
      !inputs.is_live &&
      (NumThreads() > 1 || !engine.Loaded().GetModel().network.GetDevice().IsHost());
  const std::launch policy =
      reads_ahead ? std::launch::async | std::launch::deferred : std::launch::deferred;
  JobReader reader(engine, inputs, options);
  std::map<Index, std::string> faults;  // Of the inputs that have not yet ended.
  const auto read = [&] { return reader.Next(); };
  for (std::future<JobRound> next = std::async(std::launch::deferred, read); next.valid();) {
    JobRound round = next.get();
    if (!reader.HasEnded()) next = std::async(policy, read);
    std::vector<Job *> jobs;
    for (auto &[session, job] : round)
      if (faults.count(static_cast<Index>(job.origin.input)) == 0) jobs.push_back(&job);
    if (SortsByLength(engine, inputs, options))
      std::stable_sort(jobs.begin(), jobs.end(),
                       [](const Job *a, const Job *b) { return a->NumFrames() > b->NumFrames(); });
    engine.Run(jobs, inputs.is_abandoned);
    for (auto &[session, job] : round) {
      const auto input = static_cast<Index>(job.origin.input);
      if (session == nullptr) {
        const auto earlier = faults.extract(input);
        receiver.ended(input, earlier ? earlier.mapped() : job.fault);
      } else if (!job.fault.empty()) {
        faults.emplace(input, "Cannot decode " + inputs.name(input) + ". " + job.fault);
        reader.Abandon(input);
      } else if (faults.count(input) == 0) {
        receiver.done(*session, std::move(job));
      }
    }
  }
}

}  // namespace jebena
