#include "data/augment/feature_masks.h"

#include <algorithm>
#include <cmath>

#include "device/launch.h"
#include "device/profile.h"

namespace jebena {
namespace kernels {

struct FeatureBlocks {
  const float *features;
  Boundaries frames;
  Index num_blocks, num_bins;
  float *frame_sums;  // [frames, blocks]
  float *means;       // [utterances, blocks]
};

struct SumFeatureBlocks : FeatureBlocks {
  JEBENA_KERNEL(Index row) {
    const float sum = lanes.Sum(num_bins, [&](Index c) { return features[row * num_bins + c]; });
    lanes.Once([&] { frame_sums[row] = sum; });
  }
};

struct AverageFeatureBlocks : FeatureBlocks {
  JEBENA_KERNEL(Index task) {
    const Index u = task / num_blocks, length = frames.Length(u);
    const float *sums = frame_sums + frames.Begin(u) * num_blocks + task % num_blocks;
    const double sum = lanes.Sum(length, [&](Index t) { return double{sums[t * num_blocks]}; });
    lanes.Once([&] { means[task] = static_cast<float>(sum / Max(length * num_bins, Index{1})); });
  }
};

struct FillMaskedFeatures : FeatureBlocks {
  Boundaries masks;
  const Index *edges;  // [masks, 4]: the first and end frame, and the first and end bin.
  float *result;

  JEBENA_KERNEL(Index row) {
    const Index u = frames.UtteranceOf(row / num_blocks), t = row / num_blocks - frames.Begin(u);
    const float mean = means[u * num_blocks + row % num_blocks];
    float *y = result + row * num_bins;
    lanes.For(num_bins, [&](Index c) { y[c] = features[row * num_bins + c]; });
    for (const Index *edge = edges + 4 * masks.Begin(u); edge < edges + 4 * masks.End(u); edge += 4)
      if (t >= edge[0] && t < edge[1])
        lanes.For(edge[3] - edge[2], [&](Index c) { y[edge[2] + c] = mean; });
  }
};

}  // namespace kernels

namespace {

struct MaskedSpan {
  Index begin, end;
};

MaskedSpan DrawMaskedSpan(Index axis_length, Index max_width, RandomKey key) {
  const Index width = key.Below(std::clamp<Index>(max_width, 0, axis_length - 1) + 1, 0);
  const Index begin = key.Below(axis_length - width, 1);
  return {begin, begin + width};
}

void AppendMaskEdges(const AugmentOptions &options, Index length, Index num_bins, RandomKey key,
                     std::vector<Index> *edges) {
  const auto append = [&](MaskedSpan frames, MaskedSpan bins) {
    edges->insert(edges->end(), {frames.begin, frames.end, bins.begin, bins.end});
  };
  for (Index i = 0; i < options.num_frequency_masks; ++i)
    append({0, length},
           DrawMaskedSpan(num_bins, options.frequency_mask_bins, key.With("bins").With(i)));
  if (options.time_mask_frames == 0) return;
  // As few masks as can use up the budget, which they share equally.
  const double budget = options.time_mask_fraction * static_cast<double>(length);
  const int count = static_cast<int>(
      std::min<double>(options.num_time_masks, std::ceil(budget / options.time_mask_frames)));
  for (Index i = 0; i < count; ++i) {
    const auto bound =
        std::min<Index>(options.time_mask_frames, static_cast<Index>(budget / count));
    append(DrawMaskedSpan(length, bound - 1, key.With("frames").With(i)), {0, num_bins});
  }
}

}  // namespace

Tensor MaskFeatures(const Tensor &features, Index num_blocks, const AugmentOptions &options,
                    const std::vector<RandomKey> &keys) {
  const OpScope scope("MaskFeatures");
  options.Check();
  Device &device = features.GetDevice();
  const Layout &frames = features.GetLayout();
  JEBENA_CHECK(num_blocks > 0 && features.NumCols() % num_blocks == 0);
  JEBENA_CHECK_EQ(Size(keys), frames.NumUtterances());
  const Index num_bins = features.NumCols() / num_blocks,
              num_rows = features.NumRows() * num_blocks;

  std::vector<Index> edges, num_masks;
  for (Index u = 0; u < Size(keys); ++u) {
    const Index before = Size(edges);
    if (frames.Length(u) * num_bins > 0 &&
        keys[u].With("chance").Uniform(1) < options.spec_augment_probability)
      AppendMaskEdges(options, frames.Length(u), num_bins, keys[u].With("masks"), &edges);
    num_masks.push_back((Size(edges) - before) / 4);
  }
  const Tensor masks =
      Tensor::FromHost(device, {Size(edges) / 4, 4}, edges, Layout(device, num_masks));

  Tensor result = Tensor::EmptyLike(features);
  const Tensor frame_sums = Tensor::Empty(device, {num_rows});
  const Tensor means = Tensor::Empty(device, {Size(keys), num_blocks});
  const kernels::FeatureBlocks blocks{features.Data(), frames.OnDevice(), num_blocks,
                                      num_bins,        frame_sums.Data(), means.Data()};
  Launch(device, num_rows, num_bins, kernels::SumFeatureBlocks{blocks});
  Launch(device, means.NumElements(), frames.MaxLength(), kernels::AverageFeatureBlocks{blocks});
  Launch(device, num_rows, num_bins,
         kernels::FillMaskedFeatures{blocks, masks.GetLayout().OnDevice(), masks.Data<Index>(),
                                     result.Data()});
  return result;
}

}  // namespace jebena
