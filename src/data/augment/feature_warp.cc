#include "data/augment/feature_warp.h"

#include <algorithm>

#include "device/device_array.h"
#include "device/launch.h"
#include "device/profile.h"

namespace jebena {
namespace kernels {

// Each utterance's frames before and from a pivot are stretched apart.
struct StretchFeatureFrames {
  const float *features;
  float *result;
  Boundaries old_frames, new_frames;
  const Index *pivots;  // [utterances, 2]: the old and the new.
  Index dim;

  JEBENA_KERNEL(Index row) {
    const Index u = new_frames.UtteranceOf(row), t = row - new_frames.Begin(u);
    const Index from = pivots[2 * u], to = pivots[2 * u + 1];
    const CubicTaps taps =
        t < to ? CubicTaps::At(t, from, to)
               : CubicTaps::At(t - to, old_frames.Length(u) - from, new_frames.Length(u) - to);
    const float *source = features + (old_frames.Begin(u) + (t < to ? 0 : from)) * dim;
    lanes.For(dim, [&](Index c) { result[row * dim + c] = taps.Mix(source, dim, c); });
  }
};

struct BinWarp {
  Index below, above;
  float fraction, offset;
};

struct WarpFeatureBins {
  const float *features;
  float *result;
  Boundaries frames;
  const BinWarp *warps;  // [utterances, bins]
  Index num_blocks, num_bins;

  JEBENA_KERNEL(Index row) {
    const BinWarp *bins = warps + frames.UtteranceOf(row / num_blocks) * num_bins;
    const float *x = features + row * num_bins, is_static = row % num_blocks == 0 ? 1 : 0;
    lanes.For(num_bins, [&](Index c) {
      const BinWarp bin = bins[c];
      result[row * num_bins + c] =
          (1 - bin.fraction) * x[bin.below] + bin.fraction * x[bin.above] - is_static * bin.offset;
    });
  }
};

}  // namespace kernels

namespace {

Tensor StretchFeatures(const Tensor &features, const Layout &new_frames,
                       const std::vector<Index> &pivots) {
  Device &device = features.GetDevice();
  const Index dim = features.NumCols();
  const DeviceArray<Index> table(device, pivots);
  Tensor result =
      Tensor::Empty(device, {new_frames.NumFrames(), dim}, ElementType::kFloat32, new_frames);
  Launch(
      device, result.NumRows(), 4 * dim,
      kernels::StretchFeatureFrames{features.Data(), result.Data(), features.GetLayout().OnDevice(),
                                    new_frames.OnDevice(), table.Data(), dim});
  return result;
}

Tensor WarpBinsOfBatch(const Tensor &features, Index num_blocks,
                       const std::vector<FeatureWarp> &warps) {
  Device &device = features.GetDevice();
  const Index num_bins = features.NumCols() / num_blocks;
  std::vector<kernels::BinWarp> bins;
  for (const FeatureWarp &warp : warps) {
    for (Index b = 0; b < num_bins; ++b) {
      const float offset = warp.offsets.empty() ? 0 : warp.offsets[b];
      bins.push_back(warp.below.empty() ? kernels::BinWarp{b, b, 0, offset}
                                        : kernels::BinWarp{warp.below[b], warp.below[b] + 1,
                                                           warp.fractions[b], offset});
    }
  }
  const DeviceArray<kernels::BinWarp> table(device, bins);
  Tensor result = Tensor::EmptyLike(features);
  Launch(device, features.NumRows() * num_blocks, num_bins,
         kernels::WarpFeatureBins{features.Data(), result.Data(), features.GetLayout().OnDevice(),
                                  table.Data(), num_blocks, num_bins});
  return result;
}

}  // namespace

Tensor WarpBatch(Tensor features, Index num_blocks, const std::vector<FeatureWarp> &warps) {
  const OpScope scope("WarpFeatures");
  JEBENA_CHECK_EQ(Size(warps), features.GetLayout().NumUtterances());
  std::vector<Index> lengths, pivots;
  bool stretches = false, changes_bins = false, moves_a_frame = false;
  for (const FeatureWarp &warp : warps) {
    stretches |= warp.num_frames != features.GetLayout().Length(Size(lengths));
    changes_bins |= !warp.below.empty() || !warp.offsets.empty();
    moves_a_frame |= warp.from != warp.to;
    lengths.push_back(warp.num_frames);
    pivots.insert(pivots.end(), {warp.from, warp.to});
  }
  if (stretches)
    features = StretchFeatures(features, Layout(features.GetDevice(), lengths),
                               std::vector<Index>(pivots.size()));
  if (changes_bins) features = WarpBinsOfBatch(features, num_blocks, warps);
  return moves_a_frame ? StretchFeatures(features, features.GetLayout(), pivots) : features;
}

}  // namespace jebena
