#include "model/zipformer/ops/resampling.h"

#include "device/launch.h"
#include "device/profile.h"
#include "nn/ops/row_sums.h"
#include "tensor/tape.h"

namespace jebena {
namespace kernels {

struct SoftmaxOfVector {
  const float *logits;
  float *weights;
  Index size;

  JEBENA_KERNEL(Index /*task*/) {
    const float largest = lanes.Largest(size, [&](Index j) { return logits[j]; });
    const float sum = lanes.Sum(size, [&](Index j) { return Exp(logits[j] - largest); });
    lanes.For(size, [&](Index j) { weights[j] = Exp(logits[j] - largest) / sum; });
  }
};

struct SoftmaxOfVectorBackward {
  const float *weights;
  float *gradient;
  Index size;

  JEBENA_KERNEL(Index /*task*/) {
    const float mean = lanes.Sum(size, [&](Index j) { return weights[j] * gradient[j]; });
    lanes.For(size, [&](Index j) { gradient[j] = weights[j] * (gradient[j] - mean); });
  }
};

// Relates each slow frame to its group of `factor` fast frames.
struct FrameGroups {
  Boundaries fast, slow;
  Index factor;

  JEBENA_INLINE Index First(Index slow_frame) const {
    const Index u = slow.UtteranceOf(slow_frame);
    return fast.Begin(u) + (slow_frame - slow.Begin(u)) * factor;
  }
  JEBENA_INLINE Index Last(Index slow_frame) const {
    return Min(First(slow_frame) + factor, fast.End(slow.UtteranceOf(slow_frame))) - 1;
  }
  // The weight of a frame of the group first..last, repeats included; 1 without weights.
  JEBENA_INLINE float Weight(const float *weights, Index t, Index first, Index last) const {
    if (weights == nullptr) return 1;
    float sum = weights[t - first];
    for (Index j = t - first + 1; t == last && j < factor; ++j) sum += weights[j];
    return sum;
  }
};

// These two are each other's gradient.
struct MergeGroups {
  FrameGroups groups;
  const float *weights;
  View fast, slow;

  JEBENA_KERNEL(Index s) {
    const Index first = groups.First(s), last = groups.Last(s);
    auto *y = lanes.Row(slow, s);
    lanes.SumInto(
        slow.stride,
        [&](auto add) {
          for (Index t = first; t <= last; ++t) {
            const float weight = groups.Weight(weights, t, first, last);
            add([&](Index c) { return weight * lanes.Row(fast, t)[c]; });
          }
        },
        [&](Index c, float sum) { y[c] = sum; });
  }
};

struct SpreadOverGroups {
  FrameGroups groups;
  const float *weights;
  View fast, slow;

  JEBENA_KERNEL(Index s) {
    const Index first = groups.First(s), last = groups.Last(s);
    for (Index t = first; t <= last; ++t) {
      const float weight = groups.Weight(weights, t, first, last);
      lanes.Each(
          slow.stride, [&](float x, float &y) { y = weight * x; }, lanes.Row(slow, s),
          Writes(lanes.Row(fast, t)));
    }
  }
};

struct GroupWeightGradients {
  FrameGroups groups;
  View x, dy;
  float *partial_sums;  // [slow frames, factor]

  JEBENA_KERNEL(Index s) {
    for (Index j = 0; j < groups.factor; ++j) {
      const auto *frame = lanes.Row(x, Min(groups.First(s) + j, groups.Last(s)));
      const float sum = lanes.SumOfEach(
          x.stride, [](float value, float g) { return value * g; }, frame, lanes.Row(dy, s));
      lanes.Once([&] { partial_sums[s * groups.factor + j] = sum; });
    }
  }
};

}  // namespace kernels

namespace {

// Runs MergeGroups or SpreadOverGroups.
template <class Kernel>
void RunOnGroups(const Tensor &fast, const Tensor &slow, Index factor, const float *weights) {
  const kernels::FrameGroups groups{fast.GetLayout().OnDevice(), slow.GetLayout().OnDevice(),
                                    factor};
  Launch(slow.GetDevice(), slow.NumRows(), factor * slow.NumCols(),
         Kernel{groups, weights, fast.GetView(), slow.GetView()});
}

}  // namespace

Tensor Downsample(const Tensor &x, const Tensor &logits) {
  const OpScope scope("Resampling");
  const Index factor = logits.NumElements();
  const Tensor weights = Tensor::EmptyLike(logits);
  Launch(x.GetDevice(), 1, factor, kernels::SoftmaxOfVector{logits.Data(), weights.Data(), factor});
  const Layout layout =
      x.GetLayout().Map([&](Index length) { return DivideRoundingUp(length, factor); });
  const Tensor y = Tensor::Frames(layout, {x.NumCols()});
  RunOnGroups<kernels::MergeGroups>(x, y, factor, weights.Data());
  const Saved saved(x);
  return WithBackward(y, {x.Grad(), logits.Grad()}, [=, dx = x.Grad()](const Tensor &dy) {
    const Tensor input = saved.Values();
    Device &device = input.GetDevice();
    const Tensor partial_sums = Tensor::Empty(device, {dy.NumRows(), factor});
    Launch(device, dy.NumRows(), factor * dy.NumCols(),
           kernels::GroupWeightGradients{{input.GetLayout().OnDevice(), layout.OnDevice(), factor},
                                         input.GetView(),
                                         dy.GetView(),
                                         partial_sums.Data()});
    const Tensor d_logits = SumRows(partial_sums, logits.GetShape());
    Launch(device, 1, factor,
           kernels::SoftmaxOfVectorBackward{weights.Data(), d_logits.Data(), factor});
    logits.Grad().Add(d_logits);

    Tensor term = Tensor::EmptyLike(input);
    RunOnGroups<kernels::SpreadOverGroups>(term, dy, factor, weights.Data());
    dx.Add(std::move(term));
  });
}

Tensor Upsample(const Tensor &x, Index factor, const Layout &layout) {
  const OpScope scope("Resampling");
  for (Index u = 0; u < layout.NumUtterances(); ++u)
    JEBENA_CHECK_EQ(DivideRoundingUp(layout.Length(u), factor), x.GetLayout().Length(u));
  const auto compute = [factor, layout, saved = Saved(x)] {
    const Tensor slow = saved.Values();
    Tensor y = Tensor::Frames(layout, {slow.NumCols()});
    RunOnGroups<kernels::SpreadOverGroups>(y, slow, factor, nullptr);
    return y;
  };
  return WithBackward(Recomputable(compute(), compute), {x.Grad()},
                      [dx = x.Grad(), factor](const Tensor &dy) {
                        Tensor term = dx.NewTerm();
                        RunOnGroups<kernels::MergeGroups>(dy, term, factor, nullptr);
                        dx.Add(std::move(term));
                      });
}

}  // namespace jebena
