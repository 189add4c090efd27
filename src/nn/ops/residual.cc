#include "nn/ops/residual.h"

#include "device/launch.h"
#include "device/profile.h"
#include "nn/ops/batch_sums.h"
#include "tensor/tape.h"

namespace jebena {
namespace kernels {

// y = x + keep branch, where a null x is zero.
struct AddKeptBranch {
  View x, branch, y;
  Index frame_size;
  KeptFrames keep;

  JEBENA_KERNEL(Index t) {
    const float scale = keep.Scale(t);
    const auto frame = [&](View view) { return lanes.Row(view, 0) + t * frame_size; };
    if (x.data == nullptr)
      return lanes.Each(
          frame_size, [&](float b, float &sum) { sum = scale * b; }, frame(branch),
          Writes(frame(y)));
    lanes.Each(
        frame_size, [&](float a, float b, float &sum) { sum = a + scale * b; }, frame(x),
        frame(branch), Writes(frame(y)));
  }
};

struct Blend {
  View before, after, y;
  const float *scale;
  KeptFrames keep;

  JEBENA_KERNEL(Index t) {
    const float kept = keep.Scale(t);
    lanes.Each(
        y.stride,
        [&](float a, float b, float s, float &result) { result = a + kept * s * (b - a); },
        lanes.Row(before, t), lanes.Row(after, t), scale, Writes(lanes.Row(y, t)));
  }
};

// The sum is the gradient of the scale. d_before is added to, or else may take the place of dy.
template <bool kAccumulates>
struct BlendBackward {
  static constexpr int kNumSums = 1;
  View before, after, dy, d_before, d_after;
  const float *scale;
  KeptFrames keep;

  JEBENA_TERMS(Index t) {
    const float kept = keep.Scale(t);
    each(
        [&](auto sums, float a, float b, float s, float g, float &da, float &db) {
          const float passed = g * kept * s;
          sums[0] += g * kept * (b - a);
          db = passed;
          da = kAccumulates ? da + (g - passed) : g - passed;
        },
        lanes.Row(before, t), lanes.Row(after, t), scale, lanes.Row(dy, t),
        ChangedRow<typename Lanes::Real, kAccumulates>{lanes.Row(d_before, t)},
        Writes(lanes.Row(d_after, t)));
  }

  template <class Traffic>
  void Describe(Traffic &traffic) const {
    if (kAccumulates) traffic.Passes(d_before.data, 2);
  }
};

}  // namespace kernels

namespace {

Tensor AddKept(const Tensor &x, const Tensor &branch, const KeepMask &keep, Tensor y) {
  Launch(y.GetDevice(), y.Dim(0), FrameSize(y),
         kernels::AddKeptBranch{x.GetView(), branch.GetView(), y.GetView(), FrameSize(y),
                                UtteranceMaskFor(y, keep)});
  return y;
}

}  // namespace

// NOLINTNEXTLINE(performance-unnecessary-value-param): a branch that is handed over is reused.
Tensor AddBranch(const Tensor &x, Tensor branch, const KeepMask &keep) {
  const OpScope scope("AddBranch");
  JEBENA_CHECK(x.GetShape() == branch.GetShape());
  const Gradient dx = x.Grad(), d_branch = branch.Grad();
  const Tensor y = branch.IsShared() ? Tensor::EmptyLike(branch) : branch.Detached();
  return WithBackward(AddKept(x, branch, keep, y), {dx, d_branch}, [=](Tensor dy) {
    d_branch.Add(keep ? AddKept({}, dy, keep, Tensor::EmptyLike(dy)) : dy);
    dx.Add(std::move(dy));
  });
}

Tensor Bypass(const Tensor &before, const Tensor &after, const Tensor &scale,
              const KeepMask &keep) {
  const OpScope scope("Bypass");
  JEBENA_CHECK(before.GetShape() == after.GetShape() && scale.NumElements() == before.NumCols());
  const Tensor y = Tensor::EmptyLike(before);
  Launch(y.GetDevice(), y.NumRows(), y.NumCols(),
         kernels::Blend{before.GetView(), after.GetView(), y.GetView(), scale.Data(),
                        UtteranceMaskFor(before, keep)});
  const Saved saved_before(before), saved_after(after);
  const Gradient of_before = before.Grad(), of_after = after.Grad();
  return WithBackward(y, {of_before, of_after, scale.Grad()}, [=](Tensor dy) {
    const Tensor a = saved_before.Values(), b = saved_after.Values();
    // On a GPU, adding to earlier terms here saves a launch and two passes.
    const bool accumulates = a.GetDevice().IsGpu() && of_before && of_before.HasTerms();
    const View g = dy.GetView();
    Tensor d_before = accumulates     ? of_before.Sum()
                      : dy.IsShared() ? Tensor::EmptyLike(dy)
                                      : std::move(dy);
    Tensor d_after = Tensor::EmptyLike(b);
    const auto run = [&](auto adds) {
      return SumTerms(a.GetDevice(), a.NumRows(), scale.GetShape(),
                      kernels::BlendBackward<decltype(adds)::value>{
                          a.GetView(), b.GetView(), g, d_before.GetView(), d_after.GetView(),
                          scale.Data(), UtteranceMaskFor(a, keep)});
    };
    scale.Grad().Add(accumulates ? run(std::true_type()) : run(std::false_type()));
    of_after.Add(std::move(d_after));
    if (!accumulates) of_before.Add(std::move(d_before));
  });
}

}  // namespace jebena
