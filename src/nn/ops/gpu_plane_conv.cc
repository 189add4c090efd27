#include "nn/ops/gpu_plane_conv.h"

#include "device/column_sums.h"
#include "device/launch.h"
#include "device/profile.h"
#include "nn/ops/row_sums.h"
#include "nn/ops/shape_ops.h"
#include "tensor/tape.h"

namespace jebena {
namespace kernels {

struct PlanePatches {
  Boundaries input, output;
  Conv2dStrides strides;
  Index input_bins, output_bins;
  View x;

  template <class Lanes>
  JEBENA_DEVICE void Load(Index frame, Index bin, Lanes lanes, float (&patch)[9]) const {
    const Index u = output.UtteranceOf(frame);
    const Index t = input.Begin(u) + (frame - output.Begin(u)) * strides.time_stride;
    const auto *corner = lanes.Row(x, t * input_bins + bin * strides.bin_stride);
    JEBENA_UNROLL
    for (int k = 0; k < 9; ++k) patch[k] = corner[k / 3 * input_bins + k % 3];
  }
};

// A lane takes a bin.
struct ConvolvePlane {
  PlanePatches patches;
  const float *filter;  // [9, outputs]
  const float *bias;
  View y;

  JEBENA_KERNEL(Index t) {
    lanes.For(patches.output_bins, [&](Index f) {
      float patch[9], sums[kPackSize] = {};
      patches.Load(t, f, lanes, patch);
      for (Index first = 0; first < y.stride; first += kPackSize) {
        lanes.OnPack(
            first, y.stride, [&](int i, float b) { sums[i] = b; }, bias);
        JEBENA_UNROLL
        for (int k = 0; k < 9; ++k)
          lanes.OnPack(
              first, y.stride, [&](int i, float w) { sums[i] += w * patch[k]; },
              filter + k * y.stride);
        lanes.OnPack(
            first, y.stride, [&](int i, float &result) { result = sums[i]; },
            Writes(lanes.Row(y, t * patches.output_bins + f)));
      }
    });
  }
};

struct PlaneFilterTerms {
  static constexpr int kNumSums = 9;
  PlanePatches patches;
  View dy;

  JEBENA_TERMS(Index row) {
    float patch[9];
    patches.Load(row / patches.output_bins, row % patches.output_bins, lanes, patch);
    each(
        [&](auto sums, float g) {
          JEBENA_UNROLL
          for (int k = 0; k < 9; ++k) sums[k] += g * patch[k];
        },
        lanes.Row(dy, row));
  }
};

}  // namespace kernels

Tensor ConvolvePlaneOnGpu(const Tensor &x, const Tensor &weight, const Tensor &bias,
                          const Conv2dStrides &strides) {
  const Index num_outputs = bias.NumElements();
  const Tensor filter = TransposeEach(weight, num_outputs, 9);
  const OpScope scope("Conv2d");
  const Layout frames =
      x.GetLayout().Map([&](Index length) { return strides.OutputFrames(length); });
  const Tensor y = Tensor::Frames(frames, {strides.OutputBins(x.Dim(1)), num_outputs});
  const auto patches = [x, frames, strides, num_bins = y.Dim(1)] {
    return kernels::PlanePatches{
        x.GetLayout().OnDevice(), frames.OnDevice(), strides, x.Dim(1), num_bins, x.GetView()};
  };
  LaunchOnGpu(x.GetDevice(), y.Dim(0),
              kernels::ConvolvePlane{patches(), filter.Data(), bias.Data(), y.GetView()});
  CountFlops(18.0 * y.NumElements());
  return WithBackward(y, {filter.Grad(), bias.Grad()}, [=](const Tensor &dy) {
    Tensor d_filter = Tensor::EmptyLike(filter);
    SumColumnsOnGpu(dy.GetDevice(), dy.NumRows(), num_outputs,
                    kernels::PlaneFilterTerms{patches(), dy.GetView()}, d_filter.Data());
    CountFlops(18.0 * dy.NumElements());
    filter.Grad().Add(std::move(d_filter));
    bias.Grad().Add(ColumnSums(dy));
  });
}

}  // namespace jebena
