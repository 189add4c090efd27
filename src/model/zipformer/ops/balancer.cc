#include "model/zipformer/ops/balancer.h"

#include <cmath>

#include "device/launch.h"
#include "device/profile.h"
#include "nn/ops/row_sums.h"
#include "tensor/tape.h"

namespace jebena {
namespace kernels {

struct SumMoments {
  static constexpr bool kTakesBlock = true;
  View x;
  Index width;
  float *partial_sums;  // [blocks, 2, width]: of x and of x^2.
  RowBlocks blocks;

  JEBENA_KERNEL(Index block) {
    float *sums = partial_sums + block * 2 * width, *squares = sums + width;
    lanes.For(2 * width, [&](Index c) { sums[c] = 0; });
    for (Index t = blocks.Begin(block); t < blocks.End(block); ++t) {
      lanes.For(width, [&](Index c) {
        const float value = lanes.Row(x, t)[c];
        sums[c] += value;
        squares[c] += value * value;
      });
    }
  }
};

// The push is the gradient of |excess of mean / deviation| + |excess of log rms|. It is linear in
// x, h = level + slope (x - mean), so its rms follows from the moments with no pass over the data.
struct MomentsToPush {
  float *moments;  // [2, bins, channels], replaced by the offsets and slopes of the scaled push.
  Index num_bins, num_channels, num_rows;
  float min_ratio, max_ratio, min_rms, max_rms;

  JEBENA_KERNEL(Index c) {
    float *first = moments + c, *second = first + num_bins * num_channels;
    const auto average = [&](const float *sums) {
      return lanes.Sum(num_bins, [&](Index f) { return double{sums[f * num_channels]}; }) /
             static_cast<double>(num_rows);
    };
    const double mean = average(first), square = average(second);
    const double variance = Max(square - mean * mean, 0.0), floor = 1e-20;
    const double deviation = sqrt(Max(variance, floor)), rms = sqrt(Max(square, floor)),
                 ratio = mean / deviation;
    const double ratio_sign = (ratio > max_ratio) - (ratio < min_ratio);
    const double rms_slope = square > floor ? ((rms > max_rms) - (rms < min_rms)) / square : 0;
    const double level = ratio_sign / deviation + rms_slope * mean;
    const double slope = rms_slope - (variance > floor ? ratio_sign * ratio / variance : 0);
    const double scale = 0.04 / Max(sqrt(level * level + slope * slope * variance),
                                    floor * static_cast<double>(num_rows));
    lanes.For(num_bins, [&](Index f) {
      first[f * num_channels] = static_cast<float>(scale * (level - slope * mean));
      second[f * num_channels] = static_cast<float>(scale * slope);
    });
  }
};

struct ApplyPush {
  View x, gradient;
  Index width;
  const float *push;

  JEBENA_KERNEL(Index t) {
    auto *g = lanes.Row(gradient, t);
    lanes.For(width, [&](Index c) {
      g[c] += fabsf(g[c]) * (push[c] + push[width + c] * lanes.Row(x, t)[c]);
    });
  }
};

}  // namespace kernels

namespace {

// About the mean / deviation at which this share of a Gaussian is positive.
float RatioForPositiveShare(double share) {
  return static_cast<float>(0.8139535143 * 0.5 *
                            std::log((2 * share + 1e-10) / (2 - 2 * share + 1e-10)));
}

constexpr float kRmsPerMeanMagnitude = 1.25331413732f;  // sqrt(pi / 2), for a Gaussian.

}  // namespace

void Balance(const Channels &x, const BalancerLimits &limits) {
  const OpScope scope("Balancer");
  if (x.tensor.NumRows() == 0) return;
  ChangeGradient(x.tensor, [=](const Tensor &g) {
    Device &device = g.GetDevice();
    const Index num_frames = g.Dim(0), frame_size = FrameSize(g),
                num_bins = frame_size / g.NumCols();
    JEBENA_CHECK(num_bins == 1 || x.count == g.NumCols());
    const Index width = num_bins * x.count;
    const View frames{x.GetView().data, frame_size};
    const RowBlocks blocks{num_frames};
    const Tensor partial_sums = Tensor::Empty(device, {blocks.Count(), 2 * width});
    Launch(device, blocks.Count(), blocks.block_size * width,
           kernels::SumMoments{frames, width, partial_sums.Data(), blocks});
    const Tensor push = SumRows(partial_sums, {2 * width});
    Launch(device, x.count, 100 + num_bins,
           kernels::MomentsToPush{push.Data(), num_bins, x.count, g.NumRows(),
                                  RatioForPositiveShare(limits.min_positive),
                                  RatioForPositiveShare(limits.max_positive),
                                  kRmsPerMeanMagnitude * limits.min_abs,
                                  kRmsPerMeanMagnitude * limits.max_abs});
    Launch(device, num_frames, width,
           kernels::ApplyPush{frames, {g.GetView(x.first).data, frame_size}, width, push.Data()});
  });
}

}  // namespace jebena
