#include "nn/ops/depthwise_conv.h"

#include "device/launch.h"
#include "device/profile.h"
#include "nn/ops/cpu_depthwise.h"
#include "nn/ops/shape_ops.h"
#include "tensor/tape.h"

namespace jebena {
namespace kernels {

// With direction -1 the filter is mirrored, which gives the gradient of the input.
struct ConvolveDepthwise {
  DepthwiseGeometry shape;
  View x, y;
  const float *filter;  // [taps, channels]
  const float *bias;
  Index direction;

  JEBENA_KERNEL(Index t) {
    const Index u = shape.boundaries.UtteranceOf(t);
    const Index first_i =
        Max(direction > 0 ? -shape.before : -shape.after, shape.boundaries.Begin(u) - t);
    const Index last_i =
        Min(direction > 0 ? shape.after : shape.before, shape.boundaries.End(u) - 1 - t);
    for (Index f = 0; f < shape.num_bins; ++f) {
      const Index first_j = Max(-shape.bin_reach, -f),
                  last_j = Min(shape.bin_reach, shape.num_bins - 1 - f);
      auto *output = lanes.Row(y, 0) + shape.At(t, f);
      lanes.SumInto(
          shape.num_channels,
          [&](auto add) {
            if (bias != nullptr) add([&](Index c) { return bias[c]; });
            for (Index j = first_j; j <= last_j; ++j) {
              for (Index i = first_i; i <= last_i; ++i) {
                const float *w = filter + shape.Centre() + direction * shape.Tap(i, j);
                const auto *input = lanes.Row(x, 0) + shape.At(t + i, f + j);
                add([&](Index c) { return w[c] * input[c]; });
              }
            }
          },
          [&](Index c, float sum) { output[c] = sum; });
    }
  }
};

struct DepthwiseFilterGradient {
  static constexpr bool kTakesBlock = true;
  DepthwiseGeometry shape;
  View x, dy;
  float *partial_sums;  // [blocks, taps, channels]
  RowBlocks blocks;

  // A task is one block and one time tap.
  JEBENA_KERNEL(Index task) {
    const Index block = task / shape.TimeTaps(), i = task % shape.TimeTaps() - shape.before;
    float *centre = partial_sums + block * shape.NumTaps() * shape.num_channels + shape.Centre();
    for (Index j = -shape.bin_reach; j <= shape.bin_reach; ++j) {
      lanes.SumInto(
          shape.num_channels, [&](auto add) { AddPairs(block, i, j, add, lanes); },
          [&](Index c, float sum) { centre[shape.Tap(i, j) + c] = sum; });
    }
  }

  // Takes the block an utterance at a time, so that the inner loops test no boundary.
  template <class Add, class Lanes>
  JEBENA_DEVICE void AddPairs(Index block, Index i, Index j, Add add, Lanes lanes) const {
    for (Index start = blocks.Begin(block); start < blocks.End(block);) {
      const Index u = shape.boundaries.UtteranceOf(start);
      const Index stop = Min(blocks.End(block), shape.boundaries.End(u));
      const Index first = Max(start, shape.boundaries.Begin(u) - i),
                  end = Min(stop, shape.boundaries.End(u) - i);
      for (Index f = Max(Index{0}, -j); f < Min(shape.num_bins, shape.num_bins - j); ++f) {
        for (Index t = first; t < end; ++t) {
          const auto *g = lanes.Row(dy, 0) + shape.At(t, f),
                     *input = lanes.Row(x, 0) + shape.At(t + i, f + j);
          add([&](Index c) { return g[c] * input[c]; });
        }
      }
      start = stop;
    }
  }
};

}  // namespace kernels

namespace {

// `after` of the time taps lie on later frames.
Tensor ConvolveChannels(const Layout &parts, const Tensor &x, const Tensor &weight,
                        const Tensor &bias, Index after) {
  const Index num_channels = x.NumCols(), num_taps = FrameSize(weight), time_taps = weight.Dim(2);
  JEBENA_CHECK(weight.Dim(0) == num_channels && bias.NumElements() == num_channels &&
               num_taps / time_taps % 2 == 1 && parts.NumFrames() == x.Dim(0));
  const Tensor filter = TransposeEach(weight, num_channels, num_taps);
  const OpScope scope("DepthwiseConv");
  const DepthwiseGeometry shape{parts.OnDevice(),
                                FrameSize(x) / num_channels,
                                num_channels,
                                time_taps - 1 - after,
                                after,
                                num_taps / time_taps / 2};
  const Index frame_work = FrameSize(x) * num_taps / 4;
  const RowBlocks blocks{x.Dim(0), shape.num_bins > 1 ? 16 : 64};  // A block stays in the cache.
  const Tensor y = Tensor::EmptyLike(x);
  if (x.GetDevice().IsHost()) {
    ConvolveDepthwiseOnCpu(shape, blocks, x.Data(), filter.Data(), bias.Data(), y.Data());
  } else {
    Launch(
        x.GetDevice(), x.Dim(0), frame_work,
        kernels::ConvolveDepthwise{shape, x.GetView(), y.GetView(), filter.Data(), bias.Data(), 1});
  }
  const auto backward = [=, saved = Saved(x), dx = x.Grad()](const Tensor &dy) {
    Device &device = parts.GetDevice();  // Capturing `parts` keeps the boundaries alive.
    bias.Grad().Add(ColumnSums(dy));
    const Tensor input = saved.Values();
    const Tensor partial_sums = Tensor::Empty(device, {blocks.Count(), filter.NumElements()});
    Tensor term = Tensor::EmptyLike(input);
    if (device.IsHost()) {
      ConvolveDepthwiseBackwardOnCpu(shape, blocks, input.Data(), filter.Data(), dy.Data(),
                                     term.Data(), partial_sums.Data());
    } else {
      Launch(device, blocks.Count() * time_taps, blocks.block_size * frame_work / time_taps,
             kernels::DepthwiseFilterGradient{shape, input.GetView(), dy.GetView(),
                                              partial_sums.Data(), blocks});
      Launch(device, input.Dim(0), frame_work,
             kernels::ConvolveDepthwise{shape, dy.GetView(), term.GetView(), filter.Data(), nullptr,
                                        -1});
    }
    filter.Grad().Add(SumRows(partial_sums, filter.GetShape()));
    dx.Add(std::move(term));
  };
  return WithBackward(y, {x.Grad(), filter.Grad(), bias.Grad()}, backward);
}

}  // namespace

Tensor DepthwiseConv(const Tensor &x, const Tensor &weight, const Tensor &bias) {
  return DepthwiseConvWithin(x.GetLayout(), x, weight, bias);
}

Tensor DepthwiseConvWithin(const Layout &parts, const Tensor &x, const Tensor &weight,
                           const Tensor &bias) {
  JEBENA_CHECK(weight.Dim(2) % 2 == 1);
  return ConvolveChannels(parts, x, weight, bias, weight.Dim(2) / 2);
}

Tensor CausalDepthwiseConv(const Tensor &x, const Tensor &weight, const Tensor &bias) {
  return ConvolveChannels(x.GetLayout(), x, weight, bias, 0);
}

}  // namespace jebena
