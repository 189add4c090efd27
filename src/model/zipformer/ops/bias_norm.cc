#include "model/zipformer/ops/bias_norm.h"

#include "device/launch.h"
#include "device/profile.h"
#include "nn/ops/row_sums.h"
#include "tensor/tape.h"

namespace jebena {
namespace kernels {

struct BiasNormInput {
  View x;
  const float *bias, *log_scale;

  template <class Lanes>
  JEBENA_DEVICE float SquaredDistance(Index t, Lanes lanes) const {
    const auto *row = lanes.Row(x, t);
    return lanes.Sum(x.stride, [&](Index c) { return (row[c] - bias[c]) * (row[c] - bias[c]); });
  }
  JEBENA_INLINE float Scale(float squared_distance) const {
    return Exp(*log_scale) * sqrtf(static_cast<float>(x.stride) / squared_distance);
  }
};

struct NormaliseRows {
  BiasNormInput in;
  View y;

  JEBENA_KERNEL(Index t) {
    const float scale = in.Scale(in.SquaredDistance(t, lanes));
    lanes.For(y.stride, [&](Index c) { lanes.Row(y, t)[c] = lanes.Row(in.x, t)[c] * scale; });
  }
};

// With y = s x and D = |x - bias|^2: d log_scale = s dy.x, and d(x - bias) = -(x - bias) s dy.x /
// D.
struct NormaliseRowsBackward {
  static constexpr bool kTakesBlock = true;
  BiasNormInput in;
  View gradient;  // dy, replaced by dx.
  float *d_bias_partial, *d_log_scale_partial;
  RowBlocks blocks;

  JEBENA_KERNEL(Index block) {
    const Index num_channels = gradient.stride;
    float *d_bias = d_bias_partial + block * num_channels;
    lanes.For(num_channels, [&](Index c) { d_bias[c] = 0; });
    float d_log_scale = 0;
    for (Index t = blocks.Begin(block); t < blocks.End(block); ++t) {
      const auto *x = lanes.Row(in.x, t);
      auto *g = lanes.Row(gradient, t);
      const float distance = in.SquaredDistance(t, lanes), scale = in.Scale(distance);
      const float along_y = scale * lanes.Sum(num_channels, [&](Index c) { return g[c] * x[c]; });
      const float pull = along_y / distance;
      d_log_scale += along_y;
      lanes.For(num_channels, [&](Index c) {
        const float to_bias = pull * (x[c] - in.bias[c]);
        d_bias[c] += to_bias;
        g[c] = g[c] * scale - to_bias;
      });
    }
    lanes.Once([&] { d_log_scale_partial[block] = d_log_scale; });
  }

  template <class Traffic>
  void Describe(Traffic &traffic) const {
    traffic.Passes(gradient.data, 2);
  }
};

}  // namespace kernels

Tensor BiasNorm(const Tensor &x, const Tensor &bias, const Tensor &log_scale) {
  const OpScope scope("BiasNorm");
  JEBENA_CHECK(bias.NumElements() == x.NumCols() && log_scale.NumElements() == 1);
  const Saved saved(x);
  const auto compute = [=] {
    const Tensor input = saved.Values();
    Tensor y = Tensor::EmptyLike(input);
    Launch(y.GetDevice(), y.NumRows(), y.NumCols(),
           kernels::NormaliseRows{{input.GetView(), bias.Data(), log_scale.Data()}, y.GetView()});
    return y;
  };
  const auto backward = [=, dx = x.Grad()](Tensor dy) {
    const Tensor input = saved.Values();
    Device &device = input.GetDevice();
    const RowBlocks blocks{input.NumRows()};
    Tensor term = Writable(std::move(dy));
    const Tensor d_bias = Tensor::Empty(device, {blocks.Count(), input.NumCols()});
    const Tensor d_log_scale = Tensor::Empty(device, {blocks.Count()});
    Launch(device, blocks.Count(), blocks.block_size * input.NumCols(),
           kernels::NormaliseRowsBackward{{input.GetView(), bias.Data(), log_scale.Data()},
                                          term.GetView(),
                                          d_bias.Data(),
                                          d_log_scale.Data(),
                                          blocks});
    bias.Grad().Add(SumRows(d_bias, bias.GetShape()));
    log_scale.Grad().Add(SumRows(d_log_scale, log_scale.GetShape()));
    dx.Add(std::move(term));
  };
  return WithBackward(Recomputable(compute(), compute), {x.Grad(), bias.Grad(), log_scale.Grad()},
                      backward);
}

}  // namespace jebena
