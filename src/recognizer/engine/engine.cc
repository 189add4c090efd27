#include "recognizer/engine/engine.h"

#include <algorithm>
#include <new>
#include <utility>

#include "base/option_set.h"
#include "base/out_of_memory.h"
#include "base/parallel.h"
#include "data/batch_plan.h"
#include "recognizer/engine/side_by_side.h"

namespace jebena {
namespace {

// The message of the Error that `work` throws, with a remedy if memory ran out; else empty.
std::string FaultOf(const std::function<void()> &work, const std::string &remedy) {
  try {
    work();
    return "";
  } catch (const OutOfMemory &error) {
    return error.what() + (" " + remedy);
  } catch (const std::bad_alloc &) {
    return "Out of memory. " + remedy;
  } catch (const Error &error) {
    return error.what();
  }
}

// Threads that take streams of their own never wait for each other, but each reads all the weights.
Index NumStreamGroups(const Network &network, Index num_streams) {
  constexpr Index kParametersInCache = 4 << 20, kStreamsThatRepayWeights = 8;
  if (!network.GetDevice().IsHost() || NumThreads() == 1 || num_streams == 1) return 1;
  if (network.NumParameters() <= kParametersInCache)
    return std::min<Index>(num_streams, NumThreads());
  return num_streams >= kStreamsThatRepayWeights * NumThreads() ? NumThreads() : 1;
}

}  // namespace

void EngineOptions::Register(OptionSet *options) {
  options->Register("batch-seconds", &batch_seconds,
                    "Audio in one batch; a longer utterance is a batch of its own");
  model.Register(options);
}

Engine::Engine(const std::string &model_path, const EngineOptions &options)
    : device_thread_(options.model.device) {
  OnDevice([&] {
    auto model = std::make_unique<LoadedModel>(model_path, options.model);
    max_frames_ = BatchFrameLimit(options.batch_seconds, model->GetPauseFinder().FramesPerSecond());
    model_ = std::move(model);
  });
  const bool is_on_cpu = model_->GetModel().network.GetDevice().IsHost();
  // If --num-threads leaves processors free, the callers' own threads may use them.
  const int num_threads = is_on_cpu ? NumThreads() : 1;
  queue_.emplace(max_frames_, num_threads,
                 is_on_cpu ? std::max(NumUsableProcessors(), num_threads) : 1);
  if (is_on_cpu) device_thread_ = {};
}

Engine::~Engine() {
  OnDevice([this] { model_.reset(); });
}

void Engine::Run(const std::vector<Job *> &jobs, const std::function<bool()> &is_abandoned) const {
  StepQueue::Caller caller;
  const auto wake_next = [&] {
    if (StepQueue::Caller *next = queue_->NextCaller()) next->wake.notify_one();
  };
  std::unique_lock lock(mutex_);
  for (Job *job : jobs)
    if (job->search != nullptr || job->stream != nullptr) queue_->Add(job, &caller);
  while (caller.num_left > 0) {
    if (queue_->NextCaller() != &caller) {
      wake_next();
      caller.wake.wait(lock);
      continue;
    }
    if (is_abandoned && is_abandoned()) {
      queue_->Withdraw(&caller);
      wake_next();
      continue;
    }
    StepQueue::Step step = queue_->Take();
    wake_next();
    lock.unlock();
    std::exception_ptr bug;
    try {
      OnDevice([&] { RunStep(&step); });
    } catch (...) {
      bug = std::current_exception();
    }
    lock.lock();
    queue_->Finish(step, bug);
    wake_next();
  }
  lock.unlock();
  model_->CheckUnchanged();
  if (caller.bug) std::rethrow_exception(caller.bug);
}

void Engine::RunAll(std::vector<Job> *jobs) const {
  std::vector<Job *> pointers;
  pointers.reserve(jobs->size());
  for (Job &job : *jobs) pointers.push_back(&job);
  Run(pointers);
}

void Engine::RunStep(StepQueue::Step *step) const {
  std::optional<SerialScope> serial;
  if (step->is_serial) serial.emplace();
  std::vector<Job *> jobs;
  jobs.reserve(step->tickets.size());
  for (const StepQueue::Ticket &ticket : step->tickets) jobs.push_back(ticket.job);
  if (jobs.front()->stream == nullptr) return DecodePieces(jobs);
  for (StepQueue::Ticket &ticket : step->tickets) {
    const Job &job = *ticket.job;
    if (!std::exchange(ticket.is_pushed, true))
      job.stream->Push(job.piece.features, job.stream_input, job.piece.is_last);
  }
  StepStreams(jobs);
  for (Job *job : jobs)
    if (!job->stream->HasChunk()) job->events = job->stream->TakeEvents();
}

void Engine::StepStreams(std::vector<Job *> jobs) const {
  jobs.erase(std::remove_if(jobs.begin(), jobs.end(),
                            [](const Job *job) { return !job->stream->HasChunk(); }),
             jobs.end());
  for (auto first = jobs.begin(); first != jobs.end();) {
    const auto last = std::stable_partition(first + 1, jobs.end(), [&](const Job *job) {
      return job->stream->CanShareBatchWith(*(*first)->stream);
    });
    const Index count = last - first;
    const Index num_groups = NumStreamGroups(model_->GetModel().network, count);
    const auto step_groups = [&](Index begin, Index end) {
      const std::vector<Job *> group(first + count * begin / num_groups,
                                     first + count * end / num_groups);
      std::vector<ChunkDecoder *> decoders;
      decoders.reserve(group.size());
      for (const Job *job : group) decoders.push_back(job->stream);
      // Some caches may have moved on by then, so none of these streams can be tried again.
      const std::string fault = FaultOf([&] { ChunkDecoder::Step(decoders); },
                                        "Lower --batch-seconds or --left-context-seconds.");
      for (Job *job : group) job->fault = fault;
    };
    if (num_groups > 1)
      ParallelFor(num_groups, 1, step_groups);
    else
      step_groups(0, 1);
    first = last;
  }
}

void Engine::DecodePieces(const std::vector<Job *> &jobs) const {
  const auto decode = [&] {
    const Network &network = model_->GetModel().network;
    std::vector<Matrix> inputs(jobs.size(), Matrix(0, network.config.InputDim()));
    ParallelFor(Size(jobs), 4, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        if (jobs[i]->NumFrames() > 0)
          inputs[i] = model_->NetworkInput(jobs[i]->piece.features, jobs[i]->speaker_mean);
      }
    });
    (*jobs.front()->search)(EncodeSideBySide(network, std::move(inputs)), jobs);
  };
  const std::string fault = FaultOf(
      decode, "Cut the audio shorter, with --piece-seconds if the tool has it, or with segments.");
  if (fault.empty()) return;
  if (jobs.size() == 1) {
    jobs.front()->fault = fault;
    return;
  }
  // Halves may fit where the whole did not, and one bad piece must not fail the others.
  const auto middle = jobs.begin() + Size(jobs) / 2;
  DecodePieces({jobs.begin(), middle});
  DecodePieces({middle, jobs.end()});
}

}  // namespace jebena
