#include "model/zipformer/ops/bias_norm.h"

#include "device/launch.h"
#include "device/profile.h"
#include "nn/ops/batch_sums.h"
#include "tensor/tape.h"

namespace jebena {
namespace kernels {

struct BiasNormInput {
  View x;
  const float *bias, *log_scale;

  template <class Lanes>
  JEBENA_DEVICE float SquaredDistance(Index t, Lanes lanes) const {
    return lanes.SumOfEach(
        x.stride, [](float value, float b) { return (value - b) * (value - b); }, lanes.Row(x, t),
        bias);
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
    lanes.Each(
        y.stride, [&](float value, float &result) { result = value * scale; }, lanes.Row(in.x, t),
        Writes(lanes.Row(y, t)));
  }
};

// With y = s x and D = |x - bias|^2: d log_scale = s dy.x, and d(x - bias) = -(x - bias) s dy.x /
// D.
struct NormaliseRowsBackward {
  BiasNormInput in;
  View gradient;  // dy, replaced by dx.
  SumsOfBlocks d_bias_sums, d_log_scale_sums;
  RowBlocks blocks;

  JEBENA_KERNEL(Index block) {
    const Index num_channels = gradient.stride;
    float *d_bias = d_bias_sums.Start(block, lanes);
    float d_log_scale = 0;
    for (Index t = blocks.Begin(block); t < blocks.End(block); ++t) {
      const auto *x = lanes.Row(in.x, t);
      auto *g = lanes.Row(gradient, t);
      const float distance = in.SquaredDistance(t, lanes), scale = in.Scale(distance);
      const float along_y =
          scale * lanes.SumOfEach(
                      num_channels, [](float dy, float value) { return dy * value; }, g, x);
      const float pull = along_y / distance;
      d_log_scale += along_y;
      lanes.Each(
          num_channels,
          [&](float value, float b, float &db, float &dy) {
            const float to_bias = pull * (value - b);
            db += to_bias;
            dy = dy * scale - to_bias;
          },
          x, in.bias, Updates(d_bias), Updates(g));
    }
    lanes.Once([&] { d_log_scale_sums.rows[block] = d_log_scale; });
    d_bias_sums.Finish(block, lanes);
    d_log_scale_sums.Finish(block, lanes);
  }

  template <class Traffic>
  void Describe(Traffic &traffic) const {
    traffic.Passes(gradient.data, 2);
    traffic.Passes(d_bias_sums.rows, 2);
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
    const RowBlocks blocks = BlockSums::Blocks(input);
    Tensor term = Writable(std::move(dy));
    const BlockSums d_bias(device, blocks, bias.GetShape());
    const BlockSums d_log_scale(device, blocks, log_scale.GetShape(), /*index=*/1);
    Launch(device, blocks.Count(), blocks.block_size * input.NumCols(),
           kernels::NormaliseRowsBackward{{input.GetView(), bias.Data(), log_scale.Data()},
                                          term.GetView(),
                                          d_bias.OnDevice(),
                                          d_log_scale.OnDevice(),
                                          blocks});
    bias.Grad().Add(d_bias.Total());
    log_scale.Grad().Add(d_log_scale.Total());
    dx.Add(std::move(term));
  };
  return WithBackward(Recomputable(compute(), compute), {x.Grad(), bias.Grad(), log_scale.Grad()},
                      backward);
}

}  // namespace jebena
