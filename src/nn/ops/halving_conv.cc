#include "nn/ops/halving_conv.h"

#include "device/launch.h"
#include "device/profile.h"
#include "nn/ops/row_sums.h"
#include "nn/ops/shape_ops.h"
#include "tensor/tape.h"

// y(t, f, c) = bias(c) + sum over i, j < 3 of w(3 i + j, c) x(2 t + i - 1, 2 f + j - 1, c).

namespace jebena {
namespace kernels {

struct HalvingGeometry {
  Boundaries input, output;
  Index input_bins, output_bins, num_channels;

  // Calls visit(tap, row of x) for each tap of an output frame and bin that lies inside the image.
  template <class Visit>
  JEBENA_DEVICE void ForEachInput(Index t, Index f, Visit visit) const {
    const Index u = output.UtteranceOf(t), top = 2 * (t - output.Begin(u)) - 1, left = 2 * f - 1;
    const Index num_frames = Min(Index{3}, input.Length(u) - top),
                num_bins = Min(Index{3}, input_bins - left);
    for (Index i = top < 0 ? 1 : 0; i < num_frames; ++i) {
      for (Index j = left < 0 ? 1 : 0; j < num_bins; ++j)
        visit(3 * i + j, (input.Begin(u) + top + i) * input_bins + left + j);
    }
  }

  // Calls visit(tap, row of y) for each output that an input frame and bin feeds.
  template <class Visit>
  JEBENA_DEVICE void ForEachOutput(Index t, Index f, Visit visit) const {
    const Index u = input.UtteranceOf(t), position = t - input.Begin(u);
    for (Index s = position / 2; s <= (position + 1) / 2 && s < output.Length(u); ++s) {
      for (Index g = f / 2; g <= (f + 1) / 2 && g < output_bins; ++g)
        visit(3 * (position + 1 - 2 * s) + f + 1 - 2 * g, (output.Begin(u) + s) * output_bins + g);
    }
  }
};

// With kShared, x has one channel for all.
template <bool kShared>
struct HalveImage {
  HalvingGeometry shape;
  View x, y;
  const float *filter;  // [9, channels]
  const float *bias;

  JEBENA_KERNEL(Index t) {
    for (Index f = 0; f < shape.output_bins; ++f) {
      auto *out = lanes.Row(y, t * shape.output_bins + f);
      lanes.SumInto(
          shape.num_channels,
          [&](auto add) {
            shape.ForEachInput(t, f, [&](Index tap, Index row) {
              const float *w = filter + tap * shape.num_channels;
              const auto *in = lanes.Row(x, row);
              add([&](Index c) { return w[c] * in[kShared ? 0 : c]; });
            });
          },
          [&](Index c, float sum) { out[c] = sum + bias[c]; });
    }
  }
};

// Each input collects from the outputs that it fed; scattering would need atomics.
template <bool kShared>
struct HalveImageBackward {
  HalvingGeometry shape;
  View dx, dy;
  const float *filter;

  JEBENA_KERNEL(Index t) {
    for (Index f = 0; f < shape.input_bins; ++f) {
      auto *out = lanes.Row(dx, t * shape.input_bins + f);
      const auto terms = [&](auto add) {
        shape.ForEachOutput(t, f, [&](Index tap, Index row) {
          const float *w = filter + tap * shape.num_channels;
          const auto *g = lanes.Row(dy, row);
          add([&](Index c) { return w[c] * g[c]; });
        });
      };
      if constexpr (kShared) {
        float total = 0;
        terms([&](auto term) { total += lanes.Sum(shape.num_channels, term); });
        lanes.Once([&] { out[0] = total; });
      } else {
        lanes.SumInto(shape.num_channels, terms, [&](Index c, float sum) { out[c] = sum; });
      }
    }
  }
};

template <bool kShared>
struct HalvingFilterGradient {
  static constexpr bool kTakesBlock = true;
  HalvingGeometry shape;
  View x, dy;
  float *partial_sums;  // [blocks, 9, channels]
  RowBlocks blocks;

  JEBENA_KERNEL(Index block) {
    float *sums = partial_sums + block * 9 * shape.num_channels;
    lanes.For(9 * shape.num_channels, [&](Index i) { sums[i] = 0; });
    for (Index t = blocks.Begin(block); t < blocks.End(block); ++t) {
      for (Index f = 0; f < shape.output_bins; ++f) {
        const auto *g = lanes.Row(dy, t * shape.output_bins + f);
        shape.ForEachInput(t, f, [&](Index tap, Index row) {
          const auto *in = lanes.Row(x, row);
          float *sum = sums + tap * shape.num_channels;
          lanes.For(shape.num_channels, [&](Index c) { sum[c] += g[c] * in[kShared ? 0 : c]; });
        });
      }
    }
  }
};

}  // namespace kernels

namespace {

// filter: [9, channels].
template <bool kShared>
Tensor HalveWith(const Tensor &x, const Tensor &filter, const Tensor &bias) {
  const OpScope scope("HalvingConv");
  const auto half = [](Index length) { return (length + 1) / 2; };
  const Layout frames = x.GetLayout().Map(half);
  const kernels::HalvingGeometry shape{x.GetLayout().OnDevice(), frames.OnDevice(), x.Dim(1),
                                       half(x.Dim(1)), bias.NumElements()};
  const Tensor y = Tensor::Frames(frames, {shape.output_bins, shape.num_channels});
  const Index frame_work = 2 * FrameSize(y);
  Launch(x.GetDevice(), y.Dim(0), frame_work,
         kernels::HalveImage<kShared>{shape, x.GetView(), y.GetView(), filter.Data(), bias.Data()});

  return WithBackward(y, {x.Grad(), filter.Grad(), bias.Grad()}, [=](const Tensor &dy) {
    Device &device = x.GetDevice();
    const RowBlocks blocks{dy.Dim(0)};
    const Tensor partial_sums = Tensor::Empty(device, {blocks.Count(), filter.NumElements()});
    Launch(device, blocks.Count(), blocks.block_size * frame_work,
           kernels::HalvingFilterGradient<kShared>{shape, x.GetView(), dy.GetView(),
                                                   partial_sums.Data(), blocks});
    filter.Grad().Add(SumRows(partial_sums, filter.GetShape()));
    bias.Grad().Add(ColumnSums(dy));
    if (!x.Grad()) return;
    Tensor dx = Tensor::EmptyLike(x);
    Launch(device, dx.Dim(0), frame_work,
           kernels::HalveImageBackward<kShared>{shape, dx.GetView(), dy.GetView(), filter.Data()});
    x.Grad().Add(std::move(dx));
  });
}

}  // namespace

Tensor HalvingConv(const Tensor &x, const Tensor &weight, const Tensor &bias) {
  const Index num_channels = bias.NumElements();
  JEBENA_CHECK(weight.GetShape() == Shape({num_channels, 1, 3, 3}) &&
               (x.Dim(2) == 1 || x.Dim(2) == num_channels))
      << ShapeText(x.GetShape()) << " with " << ShapeText(weight.GetShape());
  const Tensor filter = TransposeEach(weight, num_channels, 9);
  return x.Dim(2) == 1 ? HalveWith<true>(x, filter, bias) : HalveWith<false>(x, filter, bias);
}

}  // namespace jebena
