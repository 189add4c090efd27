#include "nn/ops/layer_norm.h"

#include "device/launch.h"
#include "device/profile.h"
#include "nn/ops/batch_sums.h"
#include "tensor/tape.h"

namespace jebena {
namespace kernels {

struct Standardiser {
  float mean, scale;
  JEBENA_INLINE float operator()(float x) const { return (x - mean) * scale; }
};

template <class Lanes>
JEBENA_DEVICE Standardiser StandardiserOf(Lanes lanes, View input, Index t) {
  const auto *frame = lanes.Row(input, t);
  const float share = 1 / static_cast<float>(input.stride);
  const float mean = share * lanes.SumOfEach(
                                 input.stride, [](float x) { return x; }, frame);
  const float variance =
      share * lanes.SumOfEach(
                  input.stride, [&](float x) { return (x - mean) * (x - mean); }, frame);
  return {mean, 1 / sqrtf(variance + 1e-5f)};
}

struct ApplyLayerNorm {
  View x, y;
  const float *weight, *bias;

  JEBENA_KERNEL(Index t) {
    const Standardiser n = StandardiserOf(lanes, x, t);
    lanes.Each(
        y.stride, [&](float value, float w, float b, float &result) { result = w * n(value) + b; },
        lanes.Row(x, t), weight, bias, Writes(lanes.Row(y, t)));
  }
};

// With n the standardised frame and g = weight dy:  dx = scale (g - mean(g) - n mean(g n)).
struct ApplyLayerNormBackward {
  View x;
  View gradient;  // dy, replaced by dx.
  const float *weight;
  SumsOfBlocks d_weight_sums;
  RowBlocks blocks;

  JEBENA_KERNEL(Index block) {
    const Index size = x.stride;
    const float share = 1 / static_cast<float>(size);
    float *d_weight = d_weight_sums.Start(block, lanes);
    for (Index t = blocks.Begin(block); t < blocks.End(block); ++t) {
      const Standardiser n = StandardiserOf(lanes, x, t);
      const auto *frame = lanes.Row(x, t);
      auto *g = lanes.Row(gradient, t);
      const float mean = share * lanes.SumOfEach(
                                     size, [](float w, float dy) { return w * dy; }, weight, g);
      const float along =
          share * lanes.SumOfEach(
                      size, [&](float w, float dy, float value) { return w * dy * n(value); },
                      weight, g, frame);
      lanes.Each(
          size,
          [&](float w, float value, float &dw, float &dy) {
            dw += dy * n(value);
            dy = n.scale * (w * dy - mean - n(value) * along);
          },
          weight, frame, Updates(d_weight), Updates(g));
    }
    d_weight_sums.Finish(block, lanes);
  }

  template <class Traffic>
  void Describe(Traffic &traffic) const {
    traffic.Passes(gradient.data, 2);
    traffic.Passes(d_weight_sums.rows, 2);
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
    const RowBlocks blocks = BlockSums::Blocks(x);
    Tensor dx = Writable(std::move(dy));
    const BlockSums d_weight(x.GetDevice(), blocks, weight.GetShape());
    Launch(x.GetDevice(), blocks.Count(), 4 * blocks.block_size * x.NumCols(),
           kernels::ApplyLayerNormBackward{x.GetView(), dx.GetView(), weight.Data(),
                                           d_weight.OnDevice(), blocks});
    weight.Grad().Add(d_weight.Total());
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
