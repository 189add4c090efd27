#include "loss/regression_loss.h"

#include "device/launch.h"
#include "device/profile.h"
#include "loss/loss_math.h"
#include "tensor/tape.h"

namespace jebena {
namespace kernels {

struct RegressionRows {
  View predicted;
  const float *targets;

  JEBENA_INLINE const float *Target(Index t) const { return targets + t * predicted.stride; }

  // 1 / dim, or 0 for a frame with no target.
  template <class Lanes>
  JEBENA_DEVICE float Scale(Lanes lanes, Index t) const {
    const float *y = Target(t);
    const float power = lanes.Sum(predicted.stride, [&](Index c) { return y[c] * y[c]; });
    return power == 0 ? 0 : 1 / static_cast<float>(predicted.stride);
  }
};

struct MeasureSquaredErrors {
  RegressionRows rows;
  float *errors;

  JEBENA_KERNEL(Index t) {
    const auto *x = lanes.Row(rows.predicted, t);
    const float *y = rows.Target(t);
    const float scale = rows.Scale(lanes, t);
    const float sum =
        lanes.Sum(rows.predicted.stride, [&](Index c) { return (x[c] - y[c]) * (x[c] - y[c]); });
    lanes.Once([&] { errors[t] = scale * sum; });
  }
};

struct SquaredErrorsBackward {
  RegressionRows rows;
  Boundaries frames;
  const float *weights;
  View gradient;

  JEBENA_KERNEL(Index t) {
    const auto *x = lanes.Row(rows.predicted, t);
    const float *y = rows.Target(t);
    const float factor = 2 * weights[frames.UtteranceOf(t)] * rows.Scale(lanes, t);
    auto *g = lanes.Row(gradient, t);
    lanes.For(gradient.stride, [&](Index c) { g[c] = factor * (x[c] - y[c]); });
  }
};

struct SumSquaredErrors {
  Boundaries frames;
  const float *errors;
  float *losses;

  JEBENA_KERNEL(Index u) {
    const float sum =
        lanes.Sum(frames.Length(u), [&](Index t) { return errors[frames.Begin(u) + t]; });
    lanes.Once([&] { losses[u] = sum; });
  }
};

}  // namespace kernels

Tensor RegressionLoss(const Tensor &predicted, const Tensor &targets) {
  const OpScope scope("RegressionLoss");
  JEBENA_CHECK_EQ(predicted.NumRows(), targets.NumRows());
  JEBENA_CHECK_EQ(predicted.NumCols(), targets.NumCols());
  Device &device = predicted.GetDevice();
  const Layout &frames = predicted.GetLayout();
  const Tensor errors = NumberPerFrame(frames);
  const Tensor losses = Tensor::Empty(device, {frames.NumUtterances()});
  Launch(device, frames.NumFrames(), predicted.NumCols(),
         kernels::MeasureSquaredErrors{{predicted.GetView(), targets.Data()}, errors.Data()});
  Launch(device, frames.NumUtterances(), frames.MaxLength(),
         kernels::SumSquaredErrors{frames.OnDevice(), errors.Data(), losses.Data()});
  return WithBackward(losses, {predicted.Grad()}, [=](const Tensor &weights) {
    Tensor gradient = Tensor::EmptyLike(predicted);
    Launch(predicted.GetDevice(), frames.NumFrames(), predicted.NumCols(),
           kernels::SquaredErrorsBackward{{predicted.GetView(), targets.Data()},
                                          frames.OnDevice(),
                                          weights.Data(),
                                          gradient.GetView()});
    predicted.Grad().Add(std::move(gradient));
  });
}

}  // namespace jebena
