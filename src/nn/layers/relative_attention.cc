#include "nn/layers/relative_attention.h"

#include "device/launch.h"
#include "device/profile.h"
#include "nn/ops/attend.h"
#include "nn/ops/copy_channels.h"
#include "nn/ops/cpu_attention/fused_attention.h"
#include "nn/ops/row_sums.h"
#include "tensor/tape.h"

namespace jebena {
namespace kernels {

// e(r) = sin(r w_0), cos(r w_0), sin(r w_1), ..., with w_m = 10000^(-2m / dim). Rows go by rising
// key - query, and r is query - key.
struct EncodeSinusoids {
  float *table;
  Index dim, zero_row;
  RandomKey key;
  float dropout;

  JEBENA_KERNEL(Index row) {
    const RandomKey own_key = key.With(zero_row - row);
    lanes.For(dim, [&](Index c) {
      const double angle = static_cast<double>(zero_row - row) *
                           exp(-9.210340371976184 * static_cast<double>(c - c % 2) / dim);
      const auto value = static_cast<float>(c % 2 == 0 ? sin(angle) : cos(angle));
      table[row * dim + c] = own_key.Uniform(c) < dropout ? 0.0f : value / (1 - dropout);
    });
  }
};

struct AddQueryBiases {
  View x, y;
  const float *u, *v;
  Index dim;
  float scale;

  JEBENA_KERNEL(Index t) {
    const auto *from = lanes.Row(x, t);
    auto *to = lanes.Row(y, t);
    lanes.Each(
        dim,
        [&](float q, float k, float for_content, float for_position, float &content, float &key,
            float &position) {
          content = scale * (q + for_content);
          key = k;
          position = scale * (q + for_position);
        },
        from, from + dim, u, v, Writes(to), Writes(to + dim), Writes(to + 2 * dim));
  }
};

struct AddQueryBiasesBackward {
  static constexpr bool kTakesBlock = true;
  View gradient;  // dy, replaced by dx.
  float *du_partial, *dv_partial;
  Index dim;
  float scale;
  RowBlocks blocks;

  JEBENA_KERNEL(Index block) {
    float *du = du_partial + block * dim, *dv = dv_partial + block * dim;
    lanes.For(dim, [&](Index c) { du[c] = dv[c] = 0; });
    for (Index t = blocks.Begin(block); t < blocks.End(block); ++t) {
      auto *g = lanes.Row(gradient, t);
      lanes.For(dim, [&](Index c) {
        const float by_content = scale * g[c], by_position = scale * g[2 * dim + c];
        du[c] += by_content;
        dv[c] += by_position;
        g[c] = by_content + by_position;
        g[2 * dim + c] = 0.0f;
      });
    }
  }
};

}  // namespace kernels

namespace {

// RelativeAttention by way of stored weights. `offsets` are as ComputeAttentionWeights takes them.
template <class... Offsets>
Tensor AttendInSteps(const Tensor &projection, const Tensor &u, const Tensor &v,
                     const AttentionLayout &layout, const Offsets &...offsets) {
  const Tensor values = CopyChannels(Channels::Part(projection, 2, 3));
  const HeadSizes sizes{u.Dim(0), u.Dim(1), u.Dim(1)};
  return Attend(ComputeAttentionWeights(BiasQueries(projection, u, v), offsets..., layout, sizes),
                values, sizes.num_heads);
}

}  // namespace

OffsetTable ProjectedSinusoids::For(const AttentionLayout &layout, const Tensor &position_weight,
                                    Tensor *sinusoids) {
  return kept_.For(layout, [&](bool is_first) {
    if (!*sinusoids) {
      // A lone clip pays for just its own offsets. Later steps are long, so that they are few.
      const Index step = is_first ? AttentionRows::kAlignment : 128;
      const Layout frames(position_weight.GetDevice(), {RoundUp(layout.ZeroOffsetRow() + 1, step)});
      *sinusoids = EncodeOffsetsAsSinusoids({frames, frames}, position_weight.NumCols(), {}, 0);
    }
    return ProjectOffsets(*sinusoids, sinusoids->NumRows() / 2, position_weight);
  });
}

Tensor RelativeAttention(const Tensor &projection, const Tensor &u, const Tensor &v,
                         const Tensor &offsets, const Tensor &position_weight,
                         const AttentionLayout &layout) {
  if (projection.GetDevice().IsGpu())
    return AttendInSteps(projection, u, v, layout, offsets, position_weight);
  return FusedRelativeAttention(
      projection, u, v, ProjectOffsets(offsets, layout.ZeroOffsetRow(), position_weight), layout);
}

Tensor RelativeAttention(const Tensor &projection, const Tensor &u, const Tensor &v,
                         const OffsetTable &table, const AttentionLayout &layout) {
  return projection.GetDevice().IsGpu() ? AttendInSteps(projection, u, v, layout, table)
                                        : FusedRelativeAttention(projection, u, v, table, layout);
}

Tensor EncodeOffsetsAsSinusoids(const AttentionLayout &layout, Index dim, const Context &context,
                                Site site) {
  const OpScope scope("EncodeOffsets");
  const Index zero_row = layout.ZeroOffsetRow();
  Tensor table = Tensor::Empty(layout.Queries().GetDevice(), {zero_row + layout.MaxRowSize(), dim});
  Launch(table.GetDevice(), table.NumRows(), 32 * dim,
         kernels::EncodeSinusoids{table.Data(), dim, zero_row, context.key.With(site),
                                  context.Probability(context.dropout)});
  return table;
}

Tensor BiasQueries(const Tensor &projection, const Tensor &u, const Tensor &v) {
  const OpScope scope("BiasQueries");
  const Index dim = u.NumElements();
  JEBENA_CHECK(projection.NumCols() == 3 * dim && u.GetShape() == v.GetShape());
  const float scale = 1 / std::sqrt(static_cast<float>(u.NumCols()));
  const Tensor y = Tensor::EmptyLike(projection);
  Launch(
      y.GetDevice(), y.NumRows(), y.NumCols(),
      kernels::AddQueryBiases{projection.GetView(), y.GetView(), u.Data(), v.Data(), dim, scale});
  const Gradient gradient = projection.Grad();
  return WithBackward(y, {gradient, u.Grad(), v.Grad()}, [=](Tensor dy) {
    Tensor dx = Writable(std::move(dy));
    const RowBlocks blocks{dx.NumRows()};
    const Tensor du = Tensor::Empty(dx.GetDevice(), {blocks.Count(), dim});
    const Tensor dv = Tensor::EmptyLike(du);
    Launch(dx.GetDevice(), blocks.Count(), blocks.block_size * dx.NumCols(),
           kernels::AddQueryBiasesBackward{dx.GetView(), du.Data(), dv.Data(), dim, scale, blocks});
    u.Grad().Add(SumRows(du, u.GetShape()));
    v.Grad().Add(SumRows(dv, v.GetShape()));
    gradient.Add(std::move(dx));
  });
}

}  // namespace jebena
