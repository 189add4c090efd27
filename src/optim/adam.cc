#include "optim/adam.h"

#include <cmath>

#include "device/device_array.h"
#include "device/launch.h"
#include "device/profile.h"
#include "device/readback.h"
#include "optim/restore_state.h"

// A step is three launches, however many parameters there are.

namespace jebena {
namespace kernels {

struct PlainAdamTable {
  static constexpr Index kChunk = 2048;
  enum Outcome { kNorm, kClipFactor, kFailuresInARow, kOutcomeSize };

  struct Run {
    float *values, *mean, *mean_square;
    const float *gradient;
    Index count;
  };

  const Run *parameters;
  Boundaries chunks;
  double *chunk_squares, *outcome;

  JEBENA_INLINE Run Chunk(Index chunk) const {
    const Index which = chunks.UtteranceOf(chunk), first = (chunk - chunks.Begin(which)) * kChunk;
    const Run &whole = parameters[which];
    return {whole.values + first, whole.mean + first, whole.mean_square + first,
            whole.gradient + first, Min(whole.count - first, Index{kChunk})};
  }
};

struct SquareGradientChunks : PlainAdamTable {
  JEBENA_KERNEL(Index index) {
    const Run run = Chunk(index);
    const float sum =
        lanes.Sum(run.count, [&](Index i) { return run.gradient[i] * run.gradient[i]; });
    lanes.Once([&] { chunk_squares[index] = sum; });
  }
};

// Runs as a single task.
struct LimitGradientNorm : PlainAdamTable {
  Index num_chunks;
  double limit;

  JEBENA_KERNEL(Index /*task*/) {
    const double norm = sqrt(lanes.Sum(num_chunks, [&](Index i) { return chunk_squares[i]; }));
    lanes.Once([&] {
      const bool finite = norm < HUGE_VAL;
      outcome[kNorm] = norm;
      outcome[kClipFactor] = finite ? Min(1.0, limit / (norm + 1e-6)) : 0;
      outcome[kFailuresInARow] = finite ? 0 : outcome[kFailuresInARow] + 1;
    });
  }
};

struct ApplyPlainAdam : PlainAdamTable {
  AdamOptions options;
  float step_size, square_correction;  // Both make up for the averages' start at zero.

  JEBENA_KERNEL(Index index) {
    const Run run = Chunk(index);
    const float rest1 = 1 - options.beta1, rest2 = 1 - options.beta2, decay = options.weight_decay;
    const float clip_factor = outcome[kClipFactor];
    const float *gradient = clip_factor == 0 ? run.values : run.gradient;  // 0 x NaN would be NaN.
    lanes.For(run.count, [&](Index i) {
      const float g = clip_factor * gradient[i] + decay * run.values[i];
      const float mean = run.mean[i] += rest1 * (g - run.mean[i]);
      const float mean_square = run.mean_square[i] += rest2 * (g * g - run.mean_square[i]);
      run.values[i] -= step_size * mean / (sqrtf(square_correction * mean_square) + 1e-9f);
    });
  }
};

}  // namespace kernels

using kernels::PlainAdamTable;

Adam::Adam(std::vector<NamedTensor> parameters, const AdamOptions &options)
    : parameters_(std::move(parameters)), options_(options) {
  JEBENA_CHECK(!parameters_.empty());
  Device &device = parameters_.front().tensor.GetDevice();
  std::vector<Index> num_chunks;
  for (const NamedTensor &parameter : parameters_) {
    means_.push_back(Tensor::Zeros(device, parameter.tensor.GetShape()));
    mean_squares_.push_back(means_.back().Clone());
    num_chunks.push_back(DivideRoundingUp(means_.back().NumElements(), PlainAdamTable::kChunk));
  }
  chunks_ = Layout(device, num_chunks);
  outcome_ = Tensor::Zeros(device, {PlainAdamTable::kOutcomeSize}, ElementType::kFloat64);
}

namespace {

ClippingReport ReportOfAdam(const std::vector<double> &outcome, Index num_steps) {
  constexpr double kFailuresAllowed = 50;
  const double failures = outcome[PlainAdamTable::kFailuresInARow];
  if (failures >= kFailuresAllowed)
    JEBENA_ERROR << "Training has diverged: by step " << num_steps << ", the last " << failures
                 << " gradients are infinite or NaN. Try a lower --base-lr.";
  return {outcome[PlainAdamTable::kNorm], outcome[PlainAdamTable::kClipFactor], failures == 0};
}

}  // namespace

PendingReport Adam::Update(double learning_rate) {
  const OpScope scope("Adam");
  Device &device = chunks_.GetDevice();
  std::vector<Tensor> gradients;
  std::vector<PlainAdamTable::Run> runs;
  for (Index i = 0; i < Size(parameters_); ++i) {
    const Tensor &values = parameters_[i].tensor;
    gradients.push_back(values.Grad().HasTerms() ? values.Grad().Take()
                                                 : Tensor::Zeros(device, values.GetShape()));
    runs.push_back({values.Data(), means_[i].Data(), mean_squares_[i].Data(), gradients[i].Data(),
                    values.NumElements()});
  }
  const Index num_chunks = chunks_.NumFrames();
  const DeviceArray<PlainAdamTable::Run> device_runs(device, runs);
  const Tensor squares = Tensor::Empty(device, {num_chunks}, ElementType::kFloat64);
  const PlainAdamTable table{device_runs.Data(), chunks_.OnDevice(), squares.Data<double>(),
                             outcome_.Data<double>()};
  ++num_steps_;
  const auto correction = [&](double beta) { return 1 / (1 - std::pow(beta, num_steps_)); };
  const double limit = options_.max_gradient_norm > 0 ? options_.max_gradient_norm : HUGE_VAL;

  Launch(device, num_chunks, PlainAdamTable::kChunk, kernels::SquareGradientChunks{table});
  Launch(device, 1, num_chunks, kernels::LimitGradientNorm{table, num_chunks, limit});
  Launch(device, num_chunks, PlainAdamTable::kChunk,
         kernels::ApplyPlainAdam{table, options_,
                                 static_cast<float>(learning_rate * correction(options_.beta1)),
                                 static_cast<float>(correction(options_.beta2))});
  return [outcome = Readback(device, outcome_.Data<double>(), outcome_.NumElements()),
          num_steps = num_steps_] { return ReportOfAdam(outcome.Await(), num_steps); };
}

std::vector<NamedTensor> Adam::State() const {
  std::vector<NamedTensor> state{CountAsState(chunks_.GetDevice(), "num_steps", num_steps_),
                                 {"outcome", outcome_}};
  for (Index i = 0; i < Size(parameters_); ++i) {
    state.push_back({parameters_[i].name + ".exp_avg", means_[i]});
    state.push_back({parameters_[i].name + ".exp_avg_sq", mean_squares_[i]});
  }
  return state;
}

void Adam::Restore(const std::vector<NamedTensor> &state) {
  const std::vector<NamedTensor> own = State();
  RestoreState(state, own);
  num_steps_ = CountFromState(own.front());
}

}  // namespace jebena
