#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "device/device_thread.h"
#include "recognizer/engine/chunk_decoder.h"
#include "recognizer/engine/loaded_model.h"

namespace jebena {

struct EngineOptions {
  double batch_seconds = 240;
  ModelOptions model;

  void Register(OptionSet *options);
};

struct Job;

// Fills in the results of the jobs, whose frames are the utterances of `encoded`.
using BatchSearch = std::function<void(const Tensor &encoded, const std::vector<Job *> &jobs)>;

// One signal's share of the engine's work: a piece to encode and search whole, or the next frames
// of a causal stream.
struct Job {
  Origin origin;
  Piece piece{};
  Matrix stream_input{};  // A stream's frames after the model's transform.
  bool is_silent = false;
  std::vector<float> speaker_mean{};
  // At most one is set. With neither, there is nothing to do.
  const BatchSearch *search = nullptr;
  ChunkDecoder *stream = nullptr;

  // The results.
  std::vector<Transcript> transcripts{};  // Of a piece, best first; perhaps none.
  std::vector<Span> holes{};              // Of a piece: speech that has no words.
  std::vector<Event> events{};            // Of a stream.
  std::string fault{};                    // If not empty, the others mean nothing.

  // Of a piece, for the encoder. A guess has none, since its search encodes it with soft edges.
  Index NumFrames() const { return is_silent || piece.is_guess ? 0 : piece.features.NumRows(); }
};

// Takes the jobs of any number of threads through one model. Each step packs what is waiting: the
// next chunk of every stream, or else pieces up to --batch-seconds. Batches have no padding, so
// there is nothing to gain from sorting by length.
class Engine {
 public:
  Engine(const std::string &model_path, const EngineOptions &options);
  ~Engine();
  Engine(const Engine &) = delete;
  Engine &operator=(const Engine &) = delete;

  const LoadedModel &Loaded() const { return *model_; }
  Index MaxBatchFrames() const { return max_frames_; }
  // For other work that touches the model's device, such as freeing a stream's caches.
  void OnDevice(const std::function<void()> &work) const { device_thread_.Run(work); }

  // Returns when these jobs are done; meanwhile this thread may step those of others. No two have
  // the same stream.
  void Run(const std::vector<Job *> &jobs) const;

 private:
  struct Ticket {
    Job *job;
    Index *num_left;  // Of its caller's jobs.
    std::exception_ptr *bug;
    bool is_pushed = false;
  };

  std::vector<Ticket> TakeBatch() const;
  void Step(std::vector<Ticket> *batch) const;
  void StepStreams(std::vector<Job *> jobs) const;
  void DecodePieces(const std::vector<Job *> &jobs) const;

  DeviceThread device_thread_;
  std::unique_ptr<LoadedModel> model_;
  Index max_frames_;
  int max_steps_at_once_;

  mutable std::mutex mutex_;
  mutable std::condition_variable has_stepped_;
  mutable std::deque<Ticket> waiting_;
  mutable int num_steps_running_ = 0, num_stream_steps_in_a_row_ = 0;
};

}  // namespace jebena
