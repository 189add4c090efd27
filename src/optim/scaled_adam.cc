#include "optim/scaled_adam.h"

#include <cmath>

#include "base/option_set.h"
#include "base/strings.h"
#include "device/device_array.h"
#include "device/launch.h"
#include "device/profile.h"
#include "device/readback.h"
#include "optim/orthogonalize.h"
#include "optim/restore_state.h"

// A step is five launches, however many parameters there are. The first and last pass over the
// elements, in chunks; those between work on a few numbers per parameter. Muon's matrices then
// take their step along the orthogonalised direction.

namespace jebena {

namespace kernels {

struct AdamSums {
  double gradient_squares, value_times_gradient, value_squares;
};

// What a parameter's RMS is learned from.
struct AdamSize {
  static constexpr Index kPeriod = 4;  // Steps between changes of the RMS.
  double rms;
  double exp_avg_sq;              // Of the gradients below.
  double log_gradients[kPeriod];  // d loss / d log rms in the period's steps.
};

// One row of the table that the kernels share.
struct AdamParameter {
  float *values, *exp_avg_sq, *delta;
  const float *gradient;  // Null for zeros.
  AdamSize *size;
  Index count;
  float *direction;                 // For Muon; else null.
  AdamSums sums{};                  // Filled in by SumAdamParameters,
  float step_size = 0, growth = 0;  // and these by PlanAdamUpdates.
};

struct AdamOutcome {
  double norm, clip_factor;
  bool finite, diverged;
};

struct AdamStep {
  static constexpr Index kChunk = 2048;
  static constexpr float kEpsilon = 1e-8f, kScalarLimit = 10;

  ScaledAdamOptions options;
  Index step;  // From 0.
  AdamParameter *parameters;
  Boundaries chunks;
  AdamSums *chunk_sums;
  const float *zero_chunk;
  AdamOutcome *outcome;

  JEBENA_INLINE bool EndsSizePeriod() const { return (step + 1) % AdamSize::kPeriod == 0; }

  struct Chunk {
    const AdamParameter *parameter;
    Index first, count;
    const float *gradient;
  };
  JEBENA_INLINE Chunk ChunkAt(Index chunk) const {
    const Index which = chunks.UtteranceOf(chunk), first = (chunk - chunks.Begin(which)) * kChunk;
    const AdamParameter *parameter = parameters + which;
    return {parameter, first, Min(parameter->count - first, Index{kChunk}),
            parameter->gradient == nullptr ? zero_chunk : parameter->gradient + first};
  }

  static JEBENA_INLINE double Rms(const AdamParameter &parameter) {
    return sqrt(parameter.sums.value_squares / Max(parameter.count, Index{1}));
  }
};

struct SumAdamChunks : AdamStep {
  JEBENA_KERNEL(Index index) {
    const Chunk chunk = ChunkAt(index);
    const float *x = chunk.parameter->values + chunk.first, *g = chunk.gradient;
    AdamSums sums{lanes.Sum(chunk.count, [&](Index i) { return g[i] * g[i]; }),
                  lanes.Sum(chunk.count, [&](Index i) { return x[i] * g[i]; }), 0};
    if (step == 0 || EndsSizePeriod())
      sums.value_squares = lanes.Sum(chunk.count, [&](Index i) { return x[i] * x[i]; });
    lanes.Once([&] { chunk_sums[index] = sums; });
  }

  template <class Traffic>
  void Describe(Traffic &traffic) const {
    traffic.BytesPerTask(2 * kChunk * sizeof(float));
  }
};

struct SumAdamParameters : AdamStep {
  JEBENA_KERNEL(Index which) {
    const AdamSums *parts = chunk_sums + chunks.Begin(which);
    const Index count = chunks.Length(which);
    const AdamSums sums{lanes.Sum(count, [&](Index i) { return parts[i].gradient_squares; }),
                        lanes.Sum(count, [&](Index i) { return parts[i].value_times_gradient; }),
                        lanes.Sum(count, [&](Index i) { return parts[i].value_squares; })};
    lanes.Once([&] {
      parameters[which].sums = sums;
      if (step == 0) parameters[which].size->rms = Rms(parameters[which]);
    });
  }
};

// Runs as a single task.
struct ChooseClipFactor : AdamStep {
  Index num_parameters;
  double *recent_norms, *threshold;  // The threshold is infinite until there is one.

  JEBENA_KERNEL(Index /*task*/) {
    const double norm = sqrt(lanes.Sum(num_parameters, [&](Index i) {
      const double scale =
          parameters[i].count == 1 ? options.scalar_lr_scale : parameters[i].size->rms;
      return scale * scale * parameters[i].sums.gradient_squares;
    }));
    const bool finite = norm < HUGE_VAL;
    const Index period = options.clipping_update_period;
    double median = 0, limit = *threshold;
    if (step > 0 && options.clipping_scale > 0) {
      lanes.Once([&] { recent_norms[step % period] = finite ? norm : HUGE_VAL; });
      if (step % period == 0) {
        median = Median(lanes, recent_norms, period);
        limit = options.clipping_scale * median;
      } else if (step < period && (step == 10 || step == 20 || step == 40)) {
        median = Median(lanes, recent_norms + 1, step);
        limit = 2 * options.clipping_scale * median;  // Lenient, since the norms are few.
      }
    }
    lanes.Once([&] {
      *threshold = limit;
      *outcome = {norm, finite ? Min(1.0, limit / (norm + 1e-20)) : 0, finite, median == HUGE_VAL};
    });
  }

  // The value with the index 2 (count / 4) in ascending order.
  template <class Lanes>
  static JEBENA_DEVICE double Median(Lanes lanes, const double *values, Index count) {
    return lanes.Largest(count, [&](Index i) {
      Index num_smaller = 0;
      for (Index j = 0; j < count; ++j) num_smaller += values[j] < values[i];
      return num_smaller <= 2 * (count / 4) ? values[i] : 0;
    });
  }
};

struct PlanAdamUpdates : AdamStep {
  double learning_rate;

  JEBENA_KERNEL(Index which) {
    AdamParameter &parameter = parameters[which];
    const double clip_factor = outcome->clip_factor;
    if (clip_factor == 0) parameter.gradient = nullptr;  // 0 x NaN would be NaN.
    double scale = options.scalar_lr_scale;
    if (parameter.count != 1) {
      AdamSize &size = *parameter.size;
      size.log_gradients[step % AdamSize::kPeriod] =
          clip_factor == 0 ? 0 : clip_factor * parameter.sums.value_times_gradient;
      if (EndsSizePeriod()) {
        size.rms = Rms(parameter);
        parameter.growth = static_cast<float>(LearnSize(size));
      }
      scale = Max(size.rms, options.param_min_rms);
    }
    parameter.step_size = static_cast<float>(learning_rate * scale);
  }

  // An Adam step on log rms, with the whole period's gradients. Returns the relative change.
  JEBENA_INLINE double LearnSize(AdamSize &size) const {
    double sum = 0, squares = 0;
    for (const double gradient : size.log_gradients) {
      sum += gradient;
      squares += gradient * gradient;
    }
    const double beta = pow(options.beta2, double{AdamSize::kPeriod});
    size.exp_avg_sq = beta * size.exp_avg_sq + (1 - beta) * squares / AdamSize::kPeriod;
    if (size.rms < options.param_min_rms) return 0;
    const double correction = sqrt(1 - pow(options.beta2, step + 1.0));
    const double growth = -learning_rate * options.scalar_lr_scale * correction * sum /
                          (sqrt(size.exp_avg_sq) + kEpsilon);
    return Min(Min(Max(growth, -0.1), 0.1), options.param_max_rms / size.rms - 1);
  }
};

struct ApplyAdamUpdates : AdamStep {
  float bias_correction;  // A factor on exp_avg_sq.

  JEBENA_KERNEL(Index index) {
    const Chunk chunk = ChunkAt(index);
    const AdamParameter &parameter = *chunk.parameter;
    float *x = parameter.values + chunk.first, *v = parameter.exp_avg_sq + chunk.first;
    float *m = parameter.delta + chunk.first;
    const float beta1 = options.beta1, rest1 = 1 - options.beta1;
    const float beta2 = options.beta2, rest2 = 1 - options.beta2;
    const float clip_factor = outcome->clip_factor;
    const float step_size = parameter.step_size, growth = parameter.growth;
    if (parameter.direction != nullptr) {
      float *direction = parameter.direction + chunk.first;
      const float beta = options.muon_momentum;
      lanes.For(chunk.count, [&](Index i) {
        const float g = clip_factor * chunk.gradient[i];
        m[i] = beta * m[i] + g;
        direction[i] = beta * m[i] + g;  // Nesterov's momentum.
        x[i] += growth * x[i];
      });
      return;
    }
    lanes.For(chunk.count, [&](Index i) {
      const float g = clip_factor * chunk.gradient[i], value = x[i];
      const float mean_square = beta2 * v[i] + rest2 * g * g;
      const float change =
          growth * value - step_size * g / (sqrtf(bias_correction * mean_square) + kEpsilon);
      const float momentum = beta1 * m[i] + rest1 * change;
      v[i] = mean_square;
      m[i] = momentum;
      x[i] = value + momentum;
    });
    if (parameter.count == 1)
      lanes.Once([&] { *x = Min(Max(*x, -kScalarLimit), float{kScalarLimit}); });
  }

  template <class Traffic>
  void Describe(Traffic &traffic) const {
    traffic.BytesPerTask(7 * kChunk * sizeof(float));
  }
};

struct ApplyMuonUpdates : AdamStep {
  // The RMS that momentum leaves of Adam's steps, so that one learning rate suits both.
  static constexpr float kStepRms = 0.2f;

  JEBENA_KERNEL(Index index) {
    const Chunk chunk = ChunkAt(index);
    const AdamParameter &parameter = *chunk.parameter;
    if (parameter.direction == nullptr) return;
    float *x = parameter.values + chunk.first;
    const float *direction = parameter.direction + chunk.first;
    const float step_size =
        kStepRms * static_cast<float>(options.muon_lr_scale) * parameter.step_size;
    lanes.For(chunk.count, [&](Index i) { x[i] -= step_size * direction[i]; });
  }
};

}  // namespace kernels

namespace {

// The encoder's dense layers. Embeddings, outputs and depthwise filters have rows that do not mix.
bool SuitsMuon(const NamedTensor &parameter) {
  constexpr Index kMinSide = 32;
  const Shape &shape = parameter.tensor.GetShape();
  return StartsWith(parameter.name, "encoder") && Size(shape) >= 2 && shape[0] >= kMinSide &&
         shape[1] > 1 && parameter.tensor.NumElements() >= kMinSide * shape[0];
}

}  // namespace

void ScaledAdamOptions::Register(OptionSet *options) {
  options->Register("adam-beta1", &beta1, "Decay of the average of updates (momentum)");
  options->Register("adam-beta2", &beta2, "Decay of the average of squared gradients");
  options->Register("muon-momentum", &muon_momentum, "For muon: decay of the sum of gradients");
  options->Register("muon-lr-scale", &muon_lr_scale,
                    "For muon: factor on the learning rate for the encoder's matrices");
  options->Register("scalar-lr-scale", &scalar_lr_scale,
                    "Factor on the learning rate for scalars and for each tensor's RMS");
  options->Register("param-min-rms", &param_min_rms,
                    "A smaller tensor takes steps as if it had this RMS");
  options->Register("param-max-rms", &param_max_rms, "A tensor with a larger RMS is shrunk");
  options->Register("clipping-scale", &clipping_scale,
                    "Clip the gradient to this multiple of its recent median norm; 0 for never");
  options->Register("clipping-update-period", &clipping_update_period,
                    "Steps over which the median norm is taken");
}

void ScaledAdamOptions::Validate() const {
  const auto require = [](bool holds, const char *name, double value, const char *range) {
    if (!holds || !std::isfinite(value))
      JEBENA_ERROR << "--" << name << " must be " << range << ", not " << value << ".";
  };
  require(beta1 >= 0 && beta1 < 1, "adam-beta1", beta1, "at least 0 and below 1");
  require(beta2 >= 0 && beta2 < 1, "adam-beta2", beta2, "at least 0 and below 1");
  require(muon_momentum >= 0 && muon_momentum < 1, "muon-momentum", muon_momentum,
          "at least 0 and below 1");
  require(muon_lr_scale >= 0, "muon-lr-scale", muon_lr_scale, "at least 0");
  require(scalar_lr_scale >= 0, "scalar-lr-scale", scalar_lr_scale, "at least 0");
  require(param_min_rms > 0, "param-min-rms", param_min_rms, "above 0");
  require(param_max_rms > param_min_rms, "param-max-rms", param_max_rms, "above --param-min-rms");
  require(clipping_scale >= 0, "clipping-scale", clipping_scale, "at least 0");
  require(clipping_update_period >= 1 && clipping_update_period <= 10000, "clipping-update-period",
          clipping_update_period, "from 1 to 10000");
}

ScaledAdam::ScaledAdam(std::vector<NamedTensor> parameters, const ScaledAdamOptions &options,
                       bool uses_muon)
    : parameters_(std::move(parameters)), options_(options), uses_muon_(uses_muon) {
  options.Validate();
  JEBENA_CHECK(!parameters_.empty());
  Device &device = GetDevice();
  std::vector<Index> num_chunks;
  for (const auto &[name, tensor] : parameters_) {
    JEBENA_CHECK(tensor.Grad() && &tensor.GetDevice() == &device) << name;
    states_.push_back({Tensor::Zeros(device, tensor.GetShape()),
                       Tensor::Zeros(device, tensor.GetShape()),
                       Tensor::Zeros(device, {sizeof(kernels::AdamSize) / sizeof(double)},
                                     ElementType::kFloat64)});
    num_chunks.push_back(DivideRoundingUp(tensor.NumElements(), kernels::AdamStep::kChunk));
  }
  recent_norms_ = Tensor::Zeros(device, {options.clipping_update_period}, ElementType::kFloat64);
  threshold_ = Tensor::FromHost<double>(device, {1}, {HUGE_VAL});
  chunks_ = Layout(device, num_chunks);
  zero_chunk_ = Tensor::Zeros(device, {kernels::AdamStep::kChunk});
}

PendingReport ScaledAdam::Update(double learning_rate) {
  const OpScope scope("ScaledAdam");
  JEBENA_CHECK(std::isfinite(learning_rate));
  Device &device = GetDevice();
  const Index count = Size(parameters_), num_chunks = chunks_.NumFrames();
  std::vector<Tensor> gradients(count), directions;
  std::vector<kernels::AdamParameter> rows(count);
  for (Index i = 0; i < count; ++i) {
    const Tensor &values = parameters_[i].tensor;
    gradients[i] = values.Grad().Take();
    const bool takes_muon = uses_muon_ && SuitsMuon(parameters_[i]);
    if (takes_muon)  // It has no use for the mean of squares, whose memory serves instead.
      directions.push_back(
          states_[i].exp_avg_sq.Alias({values.Dim(0), values.NumElements() / values.Dim(0)}));
    rows[i] = {values.Data(),
               states_[i].exp_avg_sq.Data(),
               states_[i].delta.Data(),
               gradients[i] ? gradients[i].Data() : nullptr,
               reinterpret_cast<kernels::AdamSize *>(states_[i].size.Data<double>()),
               values.NumElements(),
               takes_muon ? directions.back().Data() : nullptr};
  }
  const DeviceArray<kernels::AdamParameter> table(device, rows);
  const DeviceArray<kernels::AdamSums> chunk_sums(device, num_chunks);
  const DeviceArray<kernels::AdamOutcome> outcome(device, 1);
  const kernels::AdamStep step{options_,           num_steps_,        table.Data(),
                               chunks_.OnDevice(), chunk_sums.Data(), zero_chunk_.Data(),
                               outcome.Data()};
  const double filled = 1 - std::pow(options_.beta2, num_steps_ + 1);  // How full exp_avg_sq is.

  Launch(device, num_chunks, kernels::AdamStep::kChunk, kernels::SumAdamChunks{step});
  Launch(device, count, 1, kernels::SumAdamParameters{step});
  Launch(device, 1, count,
         kernels::ChooseClipFactor{step, count, recent_norms_.Data<double>(),
                                   threshold_.Data<double>()});
  LaunchPerElement(device, count, kernels::PlanAdamUpdates{step, learning_rate});
  Launch(device, num_chunks, kernels::AdamStep::kChunk,
         kernels::ApplyAdamUpdates{step, filled < 0.99 ? static_cast<float>(1 / filled) : 1});
  if (!directions.empty()) {
    Orthogonalize(directions);
    Launch(device, num_chunks, kernels::AdamStep::kChunk, kernels::ApplyMuonUpdates{step});
  }
  return [readback = Readback(device, outcome.Data(), 1), num_steps = ++num_steps_] {
    const kernels::AdamOutcome result = readback.Await()[0];
    if (result.diverged)
      JEBENA_ERROR << "Training has diverged: by step " << num_steps
                   << ", half of the recent gradients are infinite or NaN. Try a lower --base-lr.";
    return ClippingReport{result.norm, result.clip_factor, result.finite};
  };
}

std::vector<NamedTensor> ScaledAdam::State() const {
  std::vector<NamedTensor> state{CountAsState(GetDevice(), "num_steps", num_steps_),
                                 {"recent_norms", recent_norms_},
                                 {"clipping_threshold", threshold_}};
  for (Index i = 0; i < Size(parameters_); ++i) {
    state.push_back({parameters_[i].name + ".exp_avg_sq", states_[i].exp_avg_sq});
    state.push_back({parameters_[i].name + ".delta", states_[i].delta});
    state.push_back({parameters_[i].name + ".size", states_[i].size});
  }
  return state;
}

void ScaledAdam::Restore(const std::vector<NamedTensor> &state) {
  const std::vector<NamedTensor> own = State();
  RestoreState(state, own);
  num_steps_ = CountFromState(own.front());
}

}  // namespace jebena
