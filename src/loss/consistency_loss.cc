#include "loss/consistency_loss.h"

#include "device/launch.h"
#include "device/profile.h"
#include "loss/loss_math.h"
#include "tensor/tape.h"

namespace jebena {
namespace kernels {

struct PairedViews {
  View logits;
  Index num_frames;

  template <class Real>
  struct LogSoftmax {
    const Real *z;
    float log_norm;
    JEBENA_INLINE float operator()(Index v) const { return z[v] - log_norm; }
  };

  // View 0 is the frame's own, and view 1 its partner's.
  template <class Lanes>
  JEBENA_DEVICE LogSoftmax<typename Lanes::Real> At(Lanes lanes, Index t, Index view) const {
    const auto *z = lanes.Row(logits, (t + view * num_frames / 2) % num_frames);
    return {z, LogSumExp(lanes, logits.stride, [&](Index v) -> float { return z[v]; })};
  }
};

struct MeasureViewDivergence {
  PairedViews views;
  float *divergences;

  JEBENA_KERNEL(Index t) {
    const auto own = views.At(lanes, t, 0), target = views.At(lanes, t, 1);
    const float sum = lanes.Sum(views.logits.stride,
                                [&](Index v) { return Exp(target(v)) * (target(v) - own(v)); });
    lanes.Once([&] { divergences[t] = sum; });
  }
};

struct SumViewDivergences {
  Boundaries frames;
  const float *divergences;
  float *losses;

  JEBENA_KERNEL(Index u) {
    const float *own = divergences + frames.Begin(u);
    const float sum = lanes.Sum(frames.Length(u), [&](Index t) { return own[t]; });
    lanes.Once([&] { losses[u] = sum; });
  }
};

struct ViewDivergenceBackward {
  PairedViews views;
  Boundaries frames;
  const float *weights;
  View gradient;

  JEBENA_KERNEL(Index t) {
    const auto own = views.At(lanes, t, 0), target = views.At(lanes, t, 1);
    const float weight = weights[frames.UtteranceOf(t)];
    auto *g = lanes.Row(gradient, t);
    lanes.For(gradient.stride, [&](Index v) { g[v] += weight * (Exp(own(v)) - Exp(target(v))); });
  }
};

}  // namespace kernels

Tensor ConsistencyLoss(const Tensor &logits) {
  const OpScope scope("ConsistencyLoss");
  Device &device = logits.GetDevice();
  const Layout &frames = logits.GetLayout();
  const Index count = frames.NumUtterances();
  JEBENA_CHECK(count % 2 == 0);
  for (Index u = 0; u < count / 2; ++u)
    JEBENA_CHECK_EQ(frames.Length(u), frames.Length(u + count / 2));
  const kernels::PairedViews views{logits.GetView(), frames.NumFrames()};
  const Tensor divergences = NumberPerFrame(frames), losses = Tensor::Empty(device, {count});
  Launch(device, frames.NumFrames(), 4 * logits.NumCols(),
         kernels::MeasureViewDivergence{views, divergences.Data()});
  Launch(device, count, frames.MaxLength(),
         kernels::SumViewDivergences{frames.OnDevice(), divergences.Data(), losses.Data()});
  return WithBackward(losses, {logits.Grad()}, [=](const Tensor &weights) {
    Launch(logits.GetDevice(), frames.NumFrames(), 4 * logits.NumCols(),
           kernels::ViewDivergenceBackward{views, frames.OnDevice(), weights.Data(),
                                           logits.Grad().Sum().GetView()});
  });
}

}  // namespace jebena
