#include "nn/ops/layer_norm.h"

#include "device/launch.h"
#include "device/profile.h"
#include "nn/ops/row_sums.h"
#include "tensor/tape.h"

namespace jebena {
namespace kernels {

template <class Real>
struct StandardisedFrame {
  const Real *x;
  float mean, scale;
  JEBENA_INLINE float operator()(Index c) const { return (x[c] - mean) * scale; }
};

template <class Lanes>
JEBENA_DEVICE StandardisedFrame<typename Lanes::Real> Standardise(Lanes lanes, View input,
                                                                  Index t) {
  const auto *x = lanes.Row(input, t);
  const float share = 1 / static_cast<float>(input.stride);
  const float mean = share * lanes.Sum(input.stride, [&](Index c) -> float { return x[c]; });
  const float variance =
      share * lanes.Sum(input.stride, [&](Index c) { return (x[c] - mean) * (x[c] - mean); });
  return {x, mean, 1 / sqrtf(variance + 1e-5f)};
}

struct ApplyLayerNorm {
  View x, y;
  const float *weight, *bias;

  JEBENA_KERNEL(Index t) {
    const auto n = Standardise(lanes, x, t);
    lanes.For(y.stride, [&](Index c) { lanes.Row(y, t)[c] = weight[c] * n(c) + bias[c]; });
  }
};

// With n the standardised frame and g = weight dy:  dx = scale (g - mean(g) - n mean(g n)).
struct ApplyLayerNormBackward {
  static constexpr bool kTakesBlock = true;
  View x;
  View gradient;  // dy, replaced by dx.
  const float *weight;
  float *d_weight_partial;
  RowBlocks blocks;

  JEBENA_KERNEL(Index block) {
    const Index size = x.stride;
    const float share = 1 / static_cast<float>(size);
    float *d_weight = d_weight_partial + block * size;
    lanes.For(size, [&](Index c) { d_weight[c] = 0; });
    for (Index t = blocks.Begin(block); t < blocks.End(block); ++t) {
      const auto n = Standardise(lanes, x, t);
      auto *dy = lanes.Row(gradient, t);
      const float mean = share * lanes.Sum(size, [&](Index c) { return weight[c] * dy[c]; });
      const float along =
          share * lanes.Sum(size, [&](Index c) { return weight[c] * dy[c] * n(c); });
      lanes.For(size, [&](Index c) {
        d_weight[c] += dy[c] * n(c);
        dy[c] = n.scale * (weight[c] * dy[c] - mean - n(c) * along);
      });
    }
  }

  template <class Traffic>
  void Describe(Traffic &traffic) const {
    traffic.Passes(gradient.data, 2);
  }
};

}  // namespace kernels

Tensor LayerNorm(const Tensor &x, const Tensor &weight, const Tensor &bias) {
  const OpScope scope("LayerNorm");
  JEBENA_CHECK(weight.NumElements() == x.NumCols() && bias.NumElements() == x.NumCols());
  const Tensor y = Tensor::EmptyLike(x);
  Launch(x.GetDevice(), x.NumRows(), 2 * x.NumCols(),
         kernels::ApplyLayerNorm{x.GetView(), y.GetView(), weight.Data(), bias.Data()});
  return WithBackward(y, {x.Grad(), weight.Grad(), bias.Grad()}, [=](Tensor dy) {
    bias.Grad().Add(ColumnSums(dy));
    const RowBlocks blocks{x.NumRows()};
    Tensor dx = Writable(std::move(dy));
    const Tensor d_weight = Tensor::Empty(x.GetDevice(), {blocks.Count(), x.NumCols()});
    Launch(x.GetDevice(), blocks.Count(), 4 * blocks.block_size * x.NumCols(),
           kernels::ApplyLayerNormBackward{x.GetView(), dx.GetView(), weight.Data(),
                                           d_weight.Data(), blocks});
    weight.Grad().Add(SumRows(d_weight, weight.GetShape()));
    x.Grad().Add(std::move(dx));
  });
}

RowFunction LayerNormRows(const Tensor &x, const Tensor &weight, const Tensor &bias) {
  return [=](Index first, Index count, float *rows) {
    const Index dim = x.NumCols();
    Launch(x.GetDevice(), count, 2 * dim,
           kernels::ApplyLayerNorm{
               {x.Data() + first * dim, dim}, {rows, dim}, weight.Data(), bias.Data()});
  };
}

}  // namespace jebena
