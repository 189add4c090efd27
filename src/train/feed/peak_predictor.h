#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "train/feed/corpus.h"

namespace jebena {

// Runs batches through a copy of the network on a device that computes nothing, and gives the bytes
// by which they would raise the peak of the device's memory pool (the slab). The result is a
// function of the shapes and the step's random choices alone. Threads may share it.
class PeakPredictor {
 public:
  PeakPredictor(const Network &network, const Supervision &supervision, TrainOptions options);

  // Of a training step, or without one, of evaluation. `is_part` says that the step has other
  // parts, so that all gradients exist from its start.
  Index Peak(const Batch &batch, std::optional<Index> step, bool is_part) const;
  const DeviceTraits &Traits() const { return device_->Traits(); }

 private:
  TrainOptions options_;
  std::unique_ptr<Device> device_;
  Network shape_only_network_;
  std::optional<Denominator> denominator_;
  mutable std::mutex mutex_;
};

}  // namespace jebena
