#include "loss/path_sums.h"

#include "device/launch.h"
#include "device/profile.h"
#include "loss/loss_math.h"
#include "tensor/tape.h"

namespace jebena {
namespace kernels {

struct AddLogTotal {
  const float *losses;  // Null for zeros.
  const double *log_totals, *offsets;
  float scale;
  float *results;

  JEBENA_KERNEL(Index u) {
    const double sum = (losses == nullptr ? 0 : losses[u]) + scale * log_totals[u] + offsets[u];
    results[u] = log_totals[u] == kLogZero ? HUGE_VALF : static_cast<float>(sum);
  }
};

struct SubtractLogTotal {
  double *own;
  const double *other;
  float scale;
  JEBENA_KERNEL(Index u) { own[u] = other[u] == kLogZero ? kLogZero : own[u] - scale * other[u]; }
};

struct SubtractSlope {
  float *own;
  const float *other;
  float scale;
  JEBENA_KERNEL(Index i) { own[i] -= scale * other[i]; }
};

struct ZeroInfeasibleWeight {
  const float *losses;
  float *weights;
  JEBENA_KERNEL(Index u) { weights[u] = losses[u] == HUGE_VALF ? 0 : weights[u]; }
};

struct AddWeightedSlopes {
  Boundaries frames;
  const float *slopes, *weights;
  float scale;
  View gradient;

  JEBENA_KERNEL(Index t) {
    const float weight = scale * weights[frames.UtteranceOf(t)];
    if (weight == 0) return;  // The slopes of an utterance with no path are undefined.
    const float *slope = slopes + t * gradient.stride;
    auto *g = lanes.Row(gradient, t);
    lanes.For(gradient.stride, [&](Index v) { g[v] += weight * slope[v]; });
  }
};

}  // namespace kernels

PathSums::PathSums(const Tensor &logits)
    : log_totals(Tensor::Empty(logits.GetDevice(), {logits.GetLayout().NumUtterances()},
                               ElementType::kFloat64)),
      slopes(Tensor::Empty(logits.GetDevice(), logits.GetShape(), ElementType::kFloat32,
                           logits.GetLayout())),
      logits_gradient(logits.Grad()) {}

void PathSums::Divide(const PathSums &other, float power) const {
  const OpScope scope("AddPathSums");
  JEBENA_CHECK(slopes.GetShape() == other.slopes.GetShape());
  LaunchPerElement(
      slopes.GetDevice(), log_totals.NumElements(),
      kernels::SubtractLogTotal{log_totals.Data<double>(), other.log_totals.Data<double>(), power});
  LaunchPerElement(slopes.GetDevice(), slopes.NumElements(),
                   kernels::SubtractSlope{slopes.Data(), other.slopes.Data(), power});
}

Tensor AddPathSums(const Tensor &losses, float scale, const PathSums &sums,
                   std::vector<double> offsets) {
  const OpScope scope("AddPathSums");
  Device &device = sums.slopes.GetDevice();
  const Index count = sums.log_totals.NumElements();
  if (offsets.empty()) offsets.resize(count);
  const Tensor device_offsets = Tensor::FromHost(device, {count}, offsets);
  const Tensor results = Tensor::Empty(device, {count});
  LaunchPerElement(
      device, count,
      kernels::AddLogTotal{losses ? losses.Data() : nullptr, sums.log_totals.Data<double>(),
                           device_offsets.Data<double>(), scale, results.Data()});

  return WithBackward(results, {losses.Grad(), sums.logits_gradient}, [=](Tensor dy) {
    Tensor weights = Writable(std::move(dy));
    LaunchPerElement(weights.GetDevice(), count,
                     kernels::ZeroInfeasibleWeight{results.Data(), weights.Data()});
    const Tensor &slopes = sums.slopes;
    Launch(slopes.GetDevice(), slopes.NumRows(), slopes.NumCols(),
           kernels::AddWeightedSlopes{slopes.GetLayout().OnDevice(), slopes.Data(), weights.Data(),
                                      scale, sums.logits_gradient.Sum().GetView()});
    losses.Grad().Add(std::move(weights));
  });
}

}  // namespace jebena
