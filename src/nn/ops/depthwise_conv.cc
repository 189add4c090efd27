#include "nn/ops/depthwise_conv.h"

#include "device/profile.h"
#include "nn/ops/activations.h"
#include "nn/ops/cpu_depthwise.h"
#include "nn/ops/gpu_depthwise.h"
#include "nn/ops/shape_ops.h"
#include "tensor/tape.h"

namespace jebena {
namespace {

// `after` of the time taps lie on later frames.
Tensor ConvolveChannels(const Layout &parts, const Tensor &x, const Tensor &weight,
                        const Tensor &bias, Index after) {
  const Index num_channels = x.NumCols(), num_taps = FrameSize(weight), time_taps = weight.Dim(2);
  JEBENA_CHECK(weight.Dim(0) == num_channels && bias.NumElements() == num_channels &&
               num_taps / time_taps % 2 == 1 && parts.NumFrames() == x.Dim(0));
  if (x.GetDevice().IsGpu())
    return ConvolveDepthwiseOnGpu(parts, x, weight, bias, after, /*is_gated=*/false);
  const Tensor filter = TransposeEach(weight, num_channels, num_taps);
  const OpScope scope("DepthwiseConv");
  const DepthwiseGeometry shape{parts.OnDevice(),
                                FrameSize(x) / num_channels,
                                num_channels,
                                time_taps - 1 - after,
                                after,
                                num_taps / time_taps / 2};
  const RowBlocks blocks{x.Dim(0), shape.num_bins > 1 ? 16 : 64};  // A block stays in the cache.
  const Tensor y = Tensor::EmptyLike(x);
  if (x.GetDevice().IsHost())  // Else it only predicts memory.
    ConvolveDepthwiseOnCpu(shape, blocks, x.Data(), filter.Data(), bias.Data(), y.Data());
  const auto backward = [=, saved = Saved(x), dx = x.Grad()](const Tensor &dy) {
    Device &device = parts.GetDevice();  // Capturing `parts` keeps the boundaries alive.
    bias.Grad().Add(ColumnSums(dy));
    const Tensor input = saved.Values();
    const Tensor partial_sums = Tensor::Empty(device, {blocks.Count(), filter.NumElements()});
    Tensor term = Tensor::EmptyLike(input);
    if (device.IsHost())
      ConvolveDepthwiseBackwardOnCpu(shape, blocks, input.Data(), filter.Data(), dy.Data(),
                                     term.Data(), partial_sums.Data());
    filter.Grad().Add(SumRows(partial_sums, filter.GetShape()));
    dx.Add(std::move(term));
  };
  return WithBackward(y, {x.Grad(), filter.Grad(), bias.Grad()}, backward);
}

}  // namespace

Tensor DepthwiseConv(const Tensor &x, const Tensor &weight, const Tensor &bias) {
  return DepthwiseConvWithin(x.GetLayout(), x, weight, bias);
}

Tensor GatedDepthwiseConv(const Tensor &x, const Tensor &weight, const Tensor &bias) {
  if (!x.GetDevice().IsGpu())
    return DepthwiseConv(
        Gate(Channels::Part(x, 0, 2), GateFunction::kSigmoid, Channels::Part(x, 1, 2)), weight,
        bias);
  JEBENA_CHECK(x.GetShape() == Shape({x.Dim(0), 2 * bias.NumElements()}) &&
               weight.GetShape() == Shape({bias.NumElements(), 1, weight.Dim(2) | 1}));
  return ConvolveDepthwiseOnGpu(x.GetLayout(), x, weight, bias, weight.Dim(2) / 2,
                                /*is_gated=*/true);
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
