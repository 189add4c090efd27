#include "nn/ops/residual.h"

#include "device/launch.h"
#include "device/profile.h"
#include "nn/ops/masks.h"
#include "nn/ops/row_sums.h"
#include "tensor/tape.h"

namespace jebena {
namespace kernels {

// y = x + keep branch, where a null x is zero.
struct AddKeptBranch {
  View x, branch, y;
  Index frame_size;
  UtteranceRows keep;

  JEBENA_KERNEL(Index t) {
    const float scale = keep.Scale(t);
    const auto *b = lanes.Row(branch, 0) + t * frame_size;
    auto *sum = lanes.Row(y, 0) + t * frame_size;
    if (x.data == nullptr) return lanes.For(frame_size, [&](Index c) { sum[c] = scale * b[c]; });
    const auto *a = lanes.Row(x, 0) + t * frame_size;
    lanes.For(frame_size, [&](Index c) { sum[c] = a[c] + scale * b[c]; });
  }
};

struct Blend {
  View before, after, y;
  const float *scale;
  UtteranceRows keep;

  JEBENA_KERNEL(Index t) {
    const float kept = keep.Scale(t);
    const auto *a = lanes.Row(before, t), *b = lanes.Row(after, t);
    lanes.For(y.stride,
              [&](Index c) { lanes.Row(y, t)[c] = a[c] + kept * scale[c] * (b[c] - a[c]); });
  }
};

struct BlendBackward {
  static constexpr bool kTakesBlock = true;
  View before, after;
  View gradient;  // dy, replaced by the gradient of `before`.
  View d_after;
  const float *scale;
  float *d_scale_partial;
  UtteranceRows keep;
  RowBlocks blocks;

  JEBENA_KERNEL(Index block) {
    float *d_scale = d_scale_partial + block * before.stride;
    lanes.For(before.stride, [&](Index c) { d_scale[c] = 0; });
    for (Index t = blocks.Begin(block); t < blocks.End(block); ++t) {
      const float kept = keep.Scale(t);
      auto *g = lanes.Row(gradient, t);
      lanes.For(before.stride, [&](Index c) {
        const float dy = g[c], passed = dy * kept * scale[c];
        d_scale[c] += dy * kept * (lanes.Row(after, t)[c] - lanes.Row(before, t)[c]);
        lanes.Row(d_after, t)[c] = passed;
        g[c] = dy - passed;
      });
    }
  }

  template <class Traffic>
  void Describe(Traffic &traffic) const {
    traffic.Passes(gradient.data, 2);
  }
};

}  // namespace kernels

namespace {

Tensor AddKept(const Tensor &x, const Tensor &branch, const Tensor &keep, Tensor y) {
  Launch(y.GetDevice(), y.Dim(0), FrameSize(y),
         kernels::AddKeptBranch{x.GetView(), branch.GetView(), y.GetView(), FrameSize(y),
                                UtteranceMaskFor(y, keep)});
  return y;
}

}  // namespace

// NOLINTNEXTLINE(performance-unnecessary-value-param): a branch that is handed over is reused.
Tensor AddBranch(const Tensor &x, Tensor branch, const Tensor &keep) {
  const OpScope scope("AddBranch");
  JEBENA_CHECK(x.GetShape() == branch.GetShape());
  const Gradient dx = x.Grad(), d_branch = branch.Grad();
  const Tensor y = branch.IsShared() ? Tensor::EmptyLike(branch) : branch.Detached();
  return WithBackward(AddKept(x, branch, keep, y), {dx, d_branch}, [=](Tensor dy) {
    d_branch.Add(keep ? AddKept({}, dy, keep, Tensor::EmptyLike(dy)) : dy);
    dx.Add(std::move(dy));
  });
}

Tensor Bypass(const Tensor &before, const Tensor &after, const Tensor &scale, const Tensor &keep) {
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
    Device &device = a.GetDevice();
    const RowBlocks blocks{a.NumRows()};
    Tensor d_before = Writable(std::move(dy)), d_after = Tensor::EmptyLike(b);
    const Tensor d_scale = Tensor::Empty(device, {blocks.Count(), a.NumCols()});
    Launch(device, blocks.Count(), blocks.block_size * a.NumCols(),
           kernels::BlendBackward{a.GetView(), b.GetView(), d_before.GetView(), d_after.GetView(),
                                  scale.Data(), d_scale.Data(), UtteranceMaskFor(a, keep), blocks});
    scale.Grad().Add(SumRows(d_scale, scale.GetShape()));
    of_after.Add(std::move(d_after));
    of_before.Add(std::move(d_before));
  });
}

}  // namespace jebena
