#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "device/device_thread.h"
#include "recognizer/engine/loaded_model.h"
#include "recognizer/engine/step_queue.h"

namespace jebena {

struct EngineOptions {
  double batch_seconds = 240;
  ModelOptions model;

  void Register(OptionSet *options);
};

// Takes the jobs of any number of threads through one model, in the steps that a StepQueue makes of
// them. Jobs are taken in their order, as they fit.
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
  // the same stream. `is_abandoned` is asked at each of this thread's turns, and fails the rest.
  void Run(const std::vector<Job *> &jobs, const std::function<bool()> &is_abandoned = {}) const;
  void RunAll(std::vector<Job> *jobs) const;

 private:
  void RunStep(StepQueue::Step *step) const;
  void StepStreams(std::vector<Job *> jobs) const;
  void DecodePieces(const std::vector<Job *> &jobs) const;

  DeviceThread device_thread_;
  std::unique_ptr<LoadedModel> model_;
  Index max_frames_;

  mutable std::mutex mutex_;
  mutable std::optional<StepQueue> queue_;
};

}  // namespace jebena
