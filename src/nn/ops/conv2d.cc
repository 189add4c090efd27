#include "nn/ops/conv2d.h"

#include "device/launch.h"
#include "device/profile.h"
#include "nn/ops/gpu_plane_conv.h"
#include "nn/ops/row_sums.h"
#include "nn/ops/shape_ops.h"
#include "nn/ops/wide_conv2d.h"
#include "tensor/tape.h"

// On a CPU the convolution is direct: with so few channels, copying patches out for a matrix
// product costs more than the product. Under each time tap, a patch is one contiguous run of 3 bins
// x inputs.

namespace jebena {
namespace kernels {

struct Conv2dGeometry {
  // Sums that share each vector loaded. The usual 80, 39 and 19 bins leave little of a tile unused.
  static constexpr Index kTile = 5;

  Boundaries input, output;
  Conv2dStrides strides;
  Index input_bins, output_bins, num_inputs, num_outputs;

  JEBENA_INLINE Index RunLength() const { return 3 * num_inputs; }
  JEBENA_INLINE Index FirstInputFrame(Index output_frame) const {
    const Index u = output.UtteranceOf(output_frame);
    return input.Begin(u) + (output_frame - output.Begin(u)) * strides.time_stride;
  }
  // A tile that overhangs the last bin repeats it, and those sums are not stored.
  JEBENA_INLINE Index Clamped(Index output_bin) const { return Min(output_bin, output_bins - 1); }
  JEBENA_INLINE Index RunStart(Index output_bin) const {
    return output_bin * strides.bin_stride * num_inputs;
  }
};

struct ConvolveImage {
  Conv2dGeometry shape;
  View x, y;
  const float *filter;  // [3, run, outputs]
  const float *bias;

  JEBENA_KERNEL(Index t) {
    const Index first_frame = shape.FirstInputFrame(t);
    for (Index f = 0; f < shape.output_bins; f += shape.kTile) {
      lanes.template SumTileInto<Conv2dGeometry::kTile>(
          shape.output_bins - f, shape.num_outputs,
          [&](auto add) {
            for (Index i = 0; i < 3; ++i) {
              const auto *frame = lanes.Row(x, (first_frame + i) * shape.input_bins);
              for (Index k = 0; k < shape.RunLength(); ++k) {
                const float *w = filter + (i * shape.RunLength() + k) * shape.num_outputs;
                add([&](Index r, Index o) {
                  return frame[shape.RunStart(shape.Clamped(f + r)) + k] * w[o];
                });
              }
            }
          },
          [&](Index r, Index o, float sum) {
            lanes.Row(y, t * shape.output_bins + f + r)[o] = sum + bias[o];
          });
    }
  }
};

struct ImageFilterGradient {
  static constexpr Index kTaps = 6;
  static constexpr Index kFramesAtOnce = 8;  // They stay in the cache while every tap reads them.
  Conv2dGeometry shape;
  View x, dy;
  float *partial_sums;  // [blocks, 3, run, outputs]
  RowBlocks blocks;

  JEBENA_KERNEL(Index block) {
    const Index run = shape.RunLength(), patch_size = 3 * run;
    float *sums = partial_sums + block * patch_size * shape.num_outputs;
    lanes.For(patch_size * shape.num_outputs, [&](Index j) { sums[j] = 0; });
    for (Index first = blocks.Begin(block); first < blocks.End(block); first += kFramesAtOnce) {
      const Index end = Min(first + kFramesAtOnce, blocks.End(block));
      for (Index tap = 0; tap < patch_size; tap += kTaps) AddTaps(first, end, tap, sums, lanes);
    }
  }

  template <class Lanes>
  JEBENA_DEVICE void AddTaps(Index first, Index end, Index first_tap, float *sums,
                             Lanes lanes) const {
    const Index run = shape.RunLength();
    Index offsets[kTaps];  // From the start of a patch.
    for (Index r = 0; r < kTaps; ++r) {
      const Index tap = Min(first_tap + r, 3 * run - 1);
      offsets[r] = tap / run * shape.input_bins * shape.num_inputs + tap % run;
    }
    lanes.template SumTileInto<kTaps>(
        3 * run - first_tap, shape.num_outputs,
        [&](auto add) {
          for (Index t = first; t < end; ++t) {
            const auto *frame = lanes.Row(x, shape.FirstInputFrame(t) * shape.input_bins);
            for (Index f = 0; f < shape.output_bins; ++f) {
              const auto *g = lanes.Row(dy, t * shape.output_bins + f);
              add([&](Index r, Index o) { return frame[shape.RunStart(f) + offsets[r]] * g[o]; });
            }
          }
        },
        [&](Index r, Index o, float sum) { sums[(first_tap + r) * shape.num_outputs + o] += sum; });
  }
};

// Each frame collects from the output frames that it fed; scattering would need atomics.
struct ConvolveImageBackward {
  Conv2dGeometry shape;
  View dx, dy;
  const float *filter;  // [outputs, 3, run]

  JEBENA_KERNEL(Index t) {
    const Index u = shape.input.UtteranceOf(t), position = t - shape.input.Begin(u);
    const Index stride = shape.strides.time_stride, run = shape.RunLength();
    const Index first_fed = DivideRoundingUp(Max(position - 2, Index{0}), stride);
    const Index end_fed = Min(position / stride + 1, shape.output.Length(u));
    auto *frame = lanes.Row(dx, t * shape.input_bins);
    lanes.For(shape.input_bins * shape.num_inputs, [&](Index c) { frame[c] = 0.0f; });
    for (Index f = 0; f < shape.output_bins; f += shape.kTile) {
      lanes.template SumTileInto<Conv2dGeometry::kTile>(
          shape.output_bins - f, run,
          [&](auto add) {
            for (Index fed = first_fed; fed < end_fed; ++fed) {
              const auto *g = lanes.Row(dy, (shape.output.Begin(u) + fed) * shape.output_bins);
              for (Index o = 0; o < shape.num_outputs; ++o) {
                const float *w = filter + (3 * o + position - fed * stride) * run;
                add([&](Index r, Index k) {
                  return g[shape.Clamped(f + r) * shape.num_outputs + o] * w[k];
                });
              }
            }
          },
          [&](Index r, Index k, float sum) { frame[shape.RunStart(f + r) + k] += sum; });
    }
  }
};

struct InterleaveChannels {
  float *features;
  View image;
  Index num_bins, num_channels;
  bool backward;

  JEBENA_KERNEL(Index t) {
    auto *frame = lanes.Row(image, t * (num_bins + 2));
    for (Index c = 0; c < num_channels; ++c) {
      float *plane = features + (t * num_channels + c) * num_bins;
      if (backward) {
        lanes.For(num_bins, [&](Index f) { plane[f] = frame[(f + 1) * num_channels + c]; });
      } else {
        lanes.For(num_bins, [&](Index f) { frame[(f + 1) * num_channels + c] = plane[f]; });
        lanes.For(2, [&](Index side) { frame[side * (num_bins + 1) * num_channels + c] = 0.0f; });
      }
    }
  }
};

}  // namespace kernels

namespace {

void Interleave(const Tensor &features, const Tensor &image, bool backward) {
  Launch(image.GetDevice(), image.Dim(0), features.NumCols(),
         kernels::InterleaveChannels{features.Data(), image.GetView(), image.Dim(1) - 2,
                                     image.Dim(2), backward});
}

}  // namespace

Tensor Conv2d(const Tensor &x, const Tensor &weight, const Tensor &bias,
              const Conv2dStrides &strides) {
  const Index num_inputs = x.Dim(2), num_outputs = bias.NumElements(), patch_size = 9 * num_inputs;
  JEBENA_CHECK(weight.GetShape() == Shape({num_outputs, num_inputs, 3, 3}))
      << ShapeText(weight.GetShape());
  if (x.GetDevice().IsGpu())
    return num_inputs == 1 && !x.Grad() ? ConvolvePlaneOnGpu(x, weight, bias, strides)
                                        : WideConv2d(x, weight, bias, strides);
  const Tensor by_output = TransposeEach(weight, num_inputs, 9);
  const Tensor by_tap = TransposeEach(by_output, num_outputs, patch_size);
  const OpScope scope("Conv2d");
  const Layout frames =
      x.GetLayout().Map([&](Index length) { return strides.OutputFrames(length); });
  const kernels::Conv2dGeometry shape{
      x.GetLayout().OnDevice(),     frames.OnDevice(), strides,    x.Dim(1),
      strides.OutputBins(x.Dim(1)), num_inputs,        num_outputs};
  const Tensor y = Tensor::Frames(frames, {shape.output_bins, num_outputs});
  const Index frame_work = FrameSize(y) * patch_size / 8;
  const double flops = 2.0 * y.NumElements() * patch_size;
  LaunchOnCpu(x.GetDevice(), y.Dim(0), frame_work,
              kernels::ConvolveImage{shape, x.GetView(), y.GetView(), by_tap.Data(), bias.Data()});
  CountFlops(flops);

  const auto backward = [=, saved = Saved(x), dx = x.Grad(),
                         inputs = x.GetLayout()](const Tensor &dy) mutable {
    Device &device = inputs.GetDevice();  // Capturing `inputs` keeps the boundaries alive.
    const RowBlocks blocks{dy.Dim(0), 16};
    const Tensor partial_sums = Tensor::Empty(device, {blocks.Count(), by_tap.NumElements()});
    LaunchOnCpu(device, blocks.Count(), blocks.block_size * frame_work,
                kernels::ImageFilterGradient{shape, saved.Values().GetView(), dy.GetView(),
                                             partial_sums.Data(), blocks});
    CountFlops(flops);
    saved = {};  // So dx can take the memory of x, which is in the cache.
    by_tap.Grad().Add(SumRows(partial_sums, by_tap.GetShape()));
    bias.Grad().Add(ColumnSums(dy));
    if (!dx) return;
    Tensor term = dx.NewTerm();
    LaunchOnCpu(
        device, term.Dim(0), frame_work,
        kernels::ConvolveImageBackward{shape, term.GetView(), dy.GetView(), by_output.Data()});
    CountFlops(flops);
    dx.Add(std::move(term));
  };
  return WithBackward(y, {x.Grad(), by_tap.Grad(), bias.Grad()}, backward);
}

Tensor FeaturesToImage(const Tensor &features, Index num_channels) {
  const OpScope scope("FeaturesToImage");
  JEBENA_CHECK_EQ(features.NumCols() % num_channels, 0);
  const Tensor image =
      Tensor::Frames(features.GetLayout(), {features.NumCols() / num_channels + 2, num_channels});
  Interleave(features, image, /*backward=*/false);
  return WithBackward(image, {features.Grad()},
                      [d_features = features.Grad()](const Tensor &d_image) {
                        Tensor term = d_features.NewTerm();
                        Interleave(term, d_image, /*backward=*/true);
                        d_features.Add(std::move(term));
                      });
}

}  // namespace jebena
