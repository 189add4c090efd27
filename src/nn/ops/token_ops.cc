#include "nn/ops/token_ops.h"

#include "device/launch.h"
#include "device/profile.h"
#include "tensor/tape.h"

namespace jebena {
namespace kernels {

struct LookUpRows {
  const Index *tokens;
  const float *table;
  View y;

  JEBENA_KERNEL(Index t) {
    auto *row = lanes.Row(y, t);
    if (tokens[t] < 0) return lanes.For(y.stride, [&](Index c) { row[c] = 0.0f; });
    const float *entry = table + tokens[t] * y.stride;
    lanes.For(y.stride, [&](Index c) { row[c] = entry[c]; });
  }
};

// Each entry of the table collects from the rows with its token; scattering would need atomics.
struct LookUpRowsBackward {
  const Index *tokens;
  float *d_table;
  View dy;
  Index num_rows;

  JEBENA_KERNEL(Index token) {
    float *entry = d_table + token * dy.stride;
    for (Index t = 0; t < num_rows; ++t)
      if (tokens[t] == token)
        lanes.For(dy.stride, [&](Index c) { entry[c] += lanes.Row(dy, t)[c]; });
  }
};

struct GroupedFilter {
  Boundaries boundaries;
  const float *weight;
  Index group_size, num_taps;

  JEBENA_INLINE Index Offset(Index output, Index i, Index lag) const {
    return (output * group_size + i + 1) * num_taps - 1 - lag;
  }
  JEBENA_INLINE Index FramesBefore(Index t) const {
    return t - boundaries.Begin(boundaries.UtteranceOf(t));
  }
  JEBENA_INLINE Index FramesAfter(Index t) const {
    return boundaries.End(boundaries.UtteranceOf(t)) - 1 - t;
  }
};

// Backward, a row collects from the rows after it, through the transposed weights.
struct ConvolveGroups {
  GroupedFilter filter;
  View x, y;
  bool backward;

  JEBENA_KERNEL(Index t) {
    const Index size = filter.group_size;
    const Index max_lag =
        Min(filter.num_taps - 1, backward ? filter.FramesAfter(t) : filter.FramesBefore(t));
    const Index group_weights = size * size * filter.num_taps;
    for (Index a = 0; a < size; ++a) {
      lanes.SumInto(
          x.stride / size,
          [&](auto add) {
            for (Index lag = 0; lag <= max_lag; ++lag) {
              const auto *input = lanes.Row(x, backward ? t + lag : t - lag);
              for (Index b = 0; b < size; ++b) {
                const float *w = filter.weight +
                                 (backward ? filter.Offset(b, a, lag) : filter.Offset(a, b, lag));
                add([&](Index group) {
                  return input[group * size + b] * w[group * group_weights];
                });
              }
            }
          },
          [&](Index group, float sum) { lanes.Row(y, t)[group * size + a] = sum; });
    }
  }
};

struct GroupedFilterGradient {
  static constexpr Index kTile = 4;
  GroupedFilter filter;
  View x, dy;
  float *d_weight;
  Index num_rows;

  // A task is one group and one lag.
  JEBENA_KERNEL(Index task) {
    const Index size = filter.group_size, first = task / filter.num_taps * size,
                lag = task % filter.num_taps;
    for (Index a = first; a < first + size; a += kTile) {
      lanes.template SumTileInto<kTile>(
          first + size - a, size,
          [&](auto add) {
            for (Index t = lag; t < num_rows; ++t) {
              if (filter.FramesBefore(t) < lag) continue;
              const auto *g = lanes.Row(dy, t), *input = lanes.Row(x, t - lag) + first;
              add([&](Index r, Index i) { return g[Min(a + r, first + size - 1)] * input[i]; });
            }
          },
          [&](Index r, Index i, float sum) { d_weight[filter.Offset(a + r, i, lag)] = sum; });
    }
  }
};

}  // namespace kernels

Tensor Embed(const Tensor &tokens, const Tensor &table) {
  const OpScope scope("Embed");
  const Tensor y = Tensor::Frames(tokens.GetLayout(), {table.NumCols()});
  Launch(y.GetDevice(), y.NumRows(), y.NumCols(),
         kernels::LookUpRows{tokens.Data<Index>(), table.Data(), y.GetView()});
  return WithBackward(y, {table.Grad()}, [=](const Tensor &dy) {
    Launch(dy.GetDevice(), table.NumRows(), dy.NumRows(),
           kernels::LookUpRowsBackward{tokens.Data<Index>(), table.Grad().Sum().Data(),
                                       dy.GetView(), dy.NumRows()});
  });
}

Tensor GroupedCausalConv(const Tensor &x, const Tensor &weight) {
  const OpScope scope("GroupedCausalConv");
  JEBENA_CHECK(weight.Dim(0) == x.NumCols() && x.NumCols() % weight.Dim(1) == 0);
  const kernels::GroupedFilter filter{x.GetLayout().OnDevice(), weight.Data(), weight.Dim(1),
                                      weight.Dim(2)};
  const Tensor y = Tensor::EmptyLike(x);
  Launch(x.GetDevice(), x.NumRows(), weight.NumElements(),
         kernels::ConvolveGroups{filter, x.GetView(), y.GetView(), false});
  return WithBackward(y, {x.Grad(), weight.Grad()}, [=](const Tensor &dy) {
    Tensor dx = Tensor::EmptyLike(x), d_weight = Tensor::EmptyLike(weight);
    Launch(x.GetDevice(), x.NumRows(), weight.NumElements(),
           kernels::ConvolveGroups{filter, dy.GetView(), dx.GetView(), true});
    Launch(x.GetDevice(), x.NumCols() / filter.group_size * filter.num_taps,
           x.NumRows() * filter.group_size * filter.group_size,
           kernels::GroupedFilterGradient{filter, x.GetView(), dy.GetView(), d_weight.Data(),
                                          x.NumRows()});
    x.Grad().Add(std::move(dx));
    weight.Grad().Add(std::move(d_weight));
  });
}

}  // namespace jebena
