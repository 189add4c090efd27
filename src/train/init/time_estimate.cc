#include "train/init/time_estimate.h"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "base/duration_text.h"
#include "base/strings.h"
#include "device/profile.h"
#include "train/init/freeze.h"

namespace jebena {
namespace {

// The multiply-adds of one pass over a corpus, counting the layers' weights and an LSTM head's
// joiner.
struct TuningWork {
  TuningWork(const Network &network, const TrainOptions &options, const Corpus &corpus);

  double frozen = 0;    // The frozen first layers.
  double forward = 0;   // All the rest.
  double backward = 0;  // With any recomputation.
};

TuningWork::TuningWork(const Network &network, const TrainOptions &options, const Corpus &corpus) {
  double frames = 0, cells = 0;
  for (Index e = 0; e < corpus.NumExamples(); ++e) {
    const Corpus::Extent extent = corpus.ExtentOf(e);
    const auto own = static_cast<double>(network.encoder->OutputFrames(extent.frames));
    frames += own;
    cells += own * static_cast<double>(extent.tokens + 1);
  }
  constexpr double kInt8Cost = 0.6;  // With AVX2.
  const FrozenParts parts(options);
  for (const auto &[name, tensor] : network.store.parameters) {
    if (!StartsWith(name, "encoder.layers.")) continue;
    const double work = frames * static_cast<double>(tensor.NumElements());
    if (parts.IsInFirstLayers(name)) {
      frozen += work * (tensor.AsInt8() != nullptr ? kInt8Cost : 1);
    } else {
      forward += work;
      backward += work * ((tensor.IsConstant() ? 1 : 2) + (options.recompute_layers ? 1 : 0));
    }
  }
  if (!options.objective.Has("transducer")) return;
  constexpr double kActiveCells = 0.4;  // Which take three products backward.
  const double joiner =
      cells * static_cast<double>(network.transducer->output.weight.NumElements());
  forward += joiner;
  backward += 3 * kActiveCells * joiner;
}

// By the clock, and for long enough to see what other programs leave of the processor.
double MultiplyAddsPerSecond(Device &device) {
  const PretendScope scope("estimating the time");
  constexpr Index kRows = 192, kDim = 1024;
  constexpr double kSeconds = 0.5;
  const Tensor x = Tensor::Zeros(device, {kRows, kDim}), y = Tensor::EmptyLike(x);
  const Tensor weight = Tensor::Zeros(device, {kDim, kDim});
  const auto start = std::chrono::steady_clock::now();
  for (double count = 1;; ++count) {
    device.Multiply({x.AsMatrix(), weight.AsFactor().Transposed(), y.AsMatrix()});
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    if (elapsed.count() >= kSeconds) return count * kRows * kDim * kDim / elapsed.count();
  }
}

}  // namespace

void LogTimeEstimate(const Network &network, const TrainOptions &options, const Corpus &train,
                     const Corpus &dev, Index dev_steps, Index num_ranks) {
  const auto steps_per_epoch = static_cast<double>(train.PlanEpoch(0).size());
  double num_steps = steps_per_epoch * static_cast<double>(options.num_epochs);
  if (options.max_steps > 0) num_steps = std::min<double>(num_steps, options.max_steps);
  const double num_epochs = num_steps / steps_per_epoch;
  const double num_evaluations = 1 + std::floor(num_steps / static_cast<double>(dev_steps));

  const TuningWork training(network, options, train), evaluation(network, options, dev);
  const double work = num_epochs * (training.forward + training.backward) +
                      num_evaluations * evaluation.forward +
                      (options.keep_frozen_output
                           ? training.frozen + evaluation.frozen
                           : num_epochs * training.frozen + num_evaluations * evaluation.frozen);
  constexpr double kWithOtherOps = 1.3;
  const double seconds = kWithOtherOps * work / static_cast<double>(num_ranks) /
                         MultiplyAddsPerSecond(network.GetDevice());
  JEBENA_LOG << "This will take about " << DurationText(60 * std::ceil(seconds / 60))
             << " here. Fewer --num-epochs or --train-layers are faster.";
}

}  // namespace jebena
