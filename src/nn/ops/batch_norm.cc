#include "nn/ops/batch_norm.h"

#include "device/launch.h"
#include "device/profile.h"
#include "nn/ops/row_sums.h"
#include "tensor/tape.h"

namespace jebena {
namespace kernels {

// The statistics are `share` times these arrays, so they may be sums over the batch.
struct BatchNormInput {
  View x;
  const float *means, *variances;
  float share;

  JEBENA_INLINE float Scale(Index c) const { return 1 / sqrtf(share * variances[c] + 1e-5f); }
  template <class Lanes>
  JEBENA_DEVICE float Centred(Lanes lanes, Index t, Index c) const {
    return lanes.Row(x, t)[c] - share * means[c];
  }
};

// Sums the squares of the centred values, or if there is a dy, dy times the standardised ones.
struct SumCentredChannels {
  static constexpr bool kTakesBlock = true;
  BatchNormInput in;
  View dy;
  float *partial_sums;
  RowBlocks blocks;

  JEBENA_KERNEL(Index block) {
    const Index size = in.x.stride;
    float *sums = partial_sums + block * size;
    lanes.For(size, [&](Index c) { sums[c] = 0; });
    for (Index t = blocks.Begin(block); t < blocks.End(block); ++t) {
      if (dy.data == nullptr) {
        lanes.For(size,
                  [&](Index c) { sums[c] += in.Centred(lanes, t, c) * in.Centred(lanes, t, c); });
      } else {
        lanes.For(size, [&](Index c) { sums[c] += in.Centred(lanes, t, c) * lanes.Row(dy, t)[c]; });
      }
    }
    if (dy.data != nullptr) lanes.For(size, [&](Index c) { sums[c] *= in.Scale(c); });
  }
};

struct UpdateRunningStatistics {
  const float *sums, *squares;
  float count;
  float *mean, *variance;

  JEBENA_KERNEL(Index c) {
    const bool is_finite = squares[c] < HUGE_VALF;
    mean[c] += is_finite ? 0.1f * (sums[c] / count - mean[c]) : 0;
    variance[c] += is_finite ? 0.1f * (squares[c] / (count - 1) - variance[c]) : 0;
  }
};

struct ApplyBatchNorm {
  BatchNormInput in;
  const float *weight, *bias;
  View y;

  JEBENA_KERNEL(Index t) {
    lanes.For(y.stride, [&](Index c) {
      lanes.Row(y, t)[c] = weight[c] * in.Scale(c) * in.Centred(lanes, t, c) + bias[c];
    });
  }
};

struct ApplyBatchNormBackward {
  BatchNormInput in;
  const float *weight, *d_weight, *d_bias;
  float influence;  // Of one frame on the statistics.
  View gradient;    // dy, replaced by dx.

  JEBENA_KERNEL(Index t) {
    auto *g = lanes.Row(gradient, t);
    lanes.For(gradient.stride, [&](Index c) {
      const float scale = in.Scale(c), standardised = scale * in.Centred(lanes, t, c);
      g[c] = weight[c] * scale * (g[c] - influence * (d_bias[c] + standardised * d_weight[c]));
    });
  }
};

}  // namespace kernels

namespace {

Tensor SumCentred(const Tensor &x, const kernels::BatchNormInput &input, const Tensor &dy) {
  const RowBlocks blocks{x.NumRows()};
  const Tensor partial_sums = Tensor::Empty(x.GetDevice(), {blocks.Count(), x.NumCols()});
  Launch(x.GetDevice(), blocks.Count(), blocks.block_size * x.NumCols(),
         kernels::SumCentredChannels{input, dy.GetView(), partial_sums.Data(), blocks});
  return SumRows(partial_sums, {x.NumCols()});
}

}  // namespace

Tensor BatchNorm(const Tensor &x, const Tensor &weight, const Tensor &bias,
                 const ChannelStatistics &running, bool training) {
  const OpScope scope("BatchNorm");
  for (const Tensor *vector : {&weight, &bias, &running.mean, &running.variance})
    JEBENA_CHECK(vector->GetShape() == Shape{x.NumCols()}) << ShapeText(vector->GetShape());
  const auto count = static_cast<float>(x.NumRows());
  const float share = training ? 1 / Max(count, 1.0f) : 1;
  ChannelStatistics used = running;
  if (training) {
    used.mean = ColumnSums(x);
    used.variance = SumCentred(x, {x.GetView(), used.mean.Data(), nullptr, share}, {});
    if (count > 1)
      LaunchPerElement(
          x.GetDevice(), x.NumCols(),
          kernels::UpdateRunningStatistics{used.mean.Data(), used.variance.Data(), count,
                                           running.mean.Data(), running.variance.Data()});
  }
  const auto input = [=] {
    return kernels::BatchNormInput{x.GetView(), used.mean.Data(), used.variance.Data(), share};
  };
  const Tensor y = Tensor::EmptyLike(x);
  Launch(x.GetDevice(), x.NumRows(), 2 * x.NumCols(),
         kernels::ApplyBatchNorm{input(), weight.Data(), bias.Data(), y.GetView()});

  return WithBackward(y, {x.Grad(), weight.Grad(), bias.Grad()}, [=](Tensor dy) {
    Tensor d_weight = SumCentred(x, input(), dy), d_bias = ColumnSums(dy);
    Tensor dx = Writable(std::move(dy));
    Launch(x.GetDevice(), x.NumRows(), 2 * x.NumCols(),
           kernels::ApplyBatchNormBackward{input(), weight.Data(), d_weight.Data(), d_bias.Data(),
                                           training ? share : 0, dx.GetView()});
    x.Grad().Add(std::move(dx));
    weight.Grad().Add(std::move(d_weight));
    bias.Grad().Add(std::move(d_bias));
  });
}

}  // namespace jebena
