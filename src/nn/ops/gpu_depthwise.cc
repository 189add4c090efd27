#include "nn/ops/gpu_depthwise.h"

#include <algorithm>

#include "device/launch.h"
#include "device/profile.h"
#include "nn/ops/gpu_depthwise_kernels.h"
#include "nn/ops/row_sums.h"
#include "tensor/tape.h"

namespace jebena {
namespace {

using kernels::DepthwisePass;
using kernels::DepthwiseTiles;

DepthwiseTiles TilesFor(const Layout &parts, const Tensor &x, const Tensor &weight, Index after,
                        Index direction) {
  DepthwiseTiles tiles{};
  tiles.boundaries = parts.OnDevice();
  tiles.num_utterances = parts.NumUtterances();
  tiles.num_bins = FrameSize(x) / x.NumCols();
  tiles.num_channels = weight.Dim(0);
  tiles.num_taps = FrameSize(weight);
  tiles.bin_reach = tiles.num_taps / weight.Dim(2) / 2;
  const Index before = weight.Dim(2) - 1 - after,
              farthest = std::max<Index>(parts.MaxLength() - 1, 0);
  tiles.centre = before * tiles.BinTaps() + tiles.bin_reach;
  tiles.direction = direction;
  tiles.first_offset = -std::min(direction > 0 ? before : after, farthest);
  tiles.last_offset = std::min(direction > 0 ? after : before, farthest);
  // The zero taps that fill the last step must not meet a neighbour's NaN.
  const Index padded = RoundUp(tiles.last_offset - tiles.first_offset + 1, tiles.kStep);
  tiles.gap = std::max(-tiles.first_offset, tiles.first_offset + padded - 1);
  if (parts.NumFrames() > 0)
    tiles.num_tiles = DivideRoundingUp(parts.NumFrames() + (parts.NumUtterances() - 1) * tiles.gap,
                                       tiles.kPositions);
  return tiles;
}

template <DepthwisePass kPass>
void RunDepthwisePass(const DepthwiseTiles &tiles, const Tensor &x, const Tensor &y,
                      const Tensor &weight, const float *bias = nullptr, View gated = {}) {
  LaunchOnGpu(x.GetDevice(), tiles.num_tiles * tiles.num_bins * tiles.NumStrips(),
              kernels::ConvolveDepthwise<kPass>{tiles, x.GetView(), y.GetView(), gated,
                                                weight.Data(), bias});
}

template <bool kGated>
void AddFilterGradient(const DepthwiseTiles &tiles, const Tensor &x, const Tensor &dy,
                       const Tensor &weight, const Tensor &bias) {
  constexpr Index kEnoughTasks = 512, kLeastTilesOfTask = 2;
  Device &device = x.GetDevice();
  const Index time_taps = tiles.last_offset - tiles.first_offset + 1;
  const Index num_groups =
      tiles.NumStrips() * tiles.BinTaps() * DivideRoundingUp(time_taps, tiles.kPage);
  const Index num_chunks =
      std::max<Index>(std::min(kEnoughTasks / num_groups, tiles.num_tiles / kLeastTilesOfTask), 1);
  const Index row_size = (1 + tiles.PageSize(tiles.first_offset)) * tiles.kChannels;
  const Tensor partial_sums = Tensor::Empty(device, {num_groups * num_chunks, row_size});
  Tensor d_weight = time_taps < weight.Dim(2) ? Tensor::Zeros(device, weight.GetShape())
                                              : Tensor::EmptyLike(weight);
  Tensor d_bias = Tensor::EmptyLike(bias);
  LaunchOnGpu(device, num_groups * num_chunks,
              kernels::DepthwiseFilterGradient<kGated>{
                  tiles, x.GetView(), dy.GetView(), num_groups, num_chunks, row_size,
                  partial_sums.Data(), device.TaskCounters(), d_weight.Data(), d_bias.Data()});
  weight.Grad().Add(std::move(d_weight));
  bias.Grad().Add(std::move(d_bias));
}

}  // namespace

Tensor ConvolveDepthwiseOnGpu(const Layout &parts, const Tensor &x, const Tensor &weight,
                              const Tensor &bias, Index after, bool is_gated) {
  const OpScope scope("DepthwiseConv");
  const Tensor y = Tensor::EmptyLike(x, weight.Dim(0));
  const DepthwiseTiles tiles = TilesFor(parts, x, weight, after, /*direction=*/1);
  if (is_gated) {
    RunDepthwisePass<DepthwisePass::kGated>(tiles, x, y, weight, bias.Data());
  } else {
    RunDepthwisePass<DepthwisePass::kPlain>(tiles, x, y, weight, bias.Data());
  }
  return WithBackward(y, {x.Grad(), weight.Grad(), bias.Grad()}, [=](const Tensor &dy) {
    if (weight.Grad() || bias.Grad())
      (is_gated ? AddFilterGradient<true> : AddFilterGradient<false>)(tiles, x, dy, weight, bias);
    const Gradient dx = x.Grad();
    if (!dx) return;
    const DepthwiseTiles mirrored = TilesFor(parts, x, weight, after, /*direction=*/-1);
    if (!is_gated && dx.HasTerms())
      return RunDepthwisePass<DepthwisePass::kAdding>(mirrored, dy, dx.Sum(), weight);
    Tensor term = dx.NewTerm();
    if (is_gated) {
      RunDepthwisePass<DepthwisePass::kGatedBackward>(mirrored, dy, term, weight, nullptr,
                                                      x.GetView());
    } else {
      RunDepthwisePass<DepthwisePass::kPlain>(mirrored, dy, term, weight);
    }
    dx.Add(std::move(term));
  });
}

}  // namespace jebena
