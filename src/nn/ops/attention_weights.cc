#include "nn/ops/attention_weights.h"

#include "device/launch.h"
#include "device/profile.h"
#include "nn/ops/cpu_attention/stored_weights.h"
#include "nn/ops/gpu_attention/weight_matrices.h"
#include "tensor/tape.h"

namespace jebena {
namespace kernels {

// e(r) = cos and sin of the multiples of atan(2 pi g / dim), with
// g = sign(r) sqrt(dim) ln(1 + |r| / sqrt(dim)); the last entry is 1.
struct EncodeOffset {
  float *table;
  Index dim, first_offset;
  RandomKey key;
  float dropout;

  JEBENA_KERNEL(Index row) {
    const Index offset = first_offset + row;
    const double r = static_cast<double>(offset), root = sqrt(static_cast<double>(dim));
    const double tangent = 6.283185307179586 / root * copysign(log1p(fabs(r) / root), r);
    const double cosine = 1 / sqrt(1 + tangent * tangent), sine = tangent * cosine;
    float *entries = table + row * dim;
    lanes.Once([&] {
      double x = 1, y = 0;
      for (Index m = 0; m < dim; m += 2) {
        const double turned_x = x * cosine - y * sine;
        y = x * sine + y * cosine;
        x = turned_x;
        entries[m] = static_cast<float>(x);
        entries[m + 1] = static_cast<float>(y);
      }
      entries[dim - 1] = 1;
    });
    const RandomKey own_key = key.With(offset);
    lanes.For(dim, [&](Index m) {
      entries[m] *= own_key.Uniform(m) < dropout ? 0.0f : 1 / (1 - dropout);
    });
  }
};

}  // namespace kernels

Tensor EncodeOffsets(const AttentionLayout &layout, Index dim, const Context &context, Site site) {
  const OpScope scope("EncodeOffsets");
  JEBENA_CHECK(dim > 0 && dim % 2 == 0);
  Tensor table = Tensor::Empty(layout.Queries().GetDevice(), {layout.NumOffsets(), dim});
  Launch(table.GetDevice(), table.NumRows(), 8 * dim,
         kernels::EncodeOffset{table.Data(), dim, -layout.ZeroOffsetRow(), context.key.With(site),
                               context.Probability(0.15)});
  return table;
}

AttentionWeights ComputeAttentionWeights(const Tensor &projection, const Tensor &offsets,
                                         const Tensor &position_weight,
                                         const AttentionLayout &layout, const HeadSizes &sizes,
                                         bool penalise_large_scores, const Tensor &keys) {
  const OpScope scope("AttentionWeights");
  JEBENA_CHECK_EQ(projection.NumCols(),
                  sizes.num_heads * (2 * sizes.query_dim + sizes.position_dim));
  JEBENA_CHECK(!keys || !NeedsBackward({projection.Grad(), position_weight.Grad()}));
  const auto compute = projection.GetDevice().IsGpu() ? ComputeWeightMatrices : ComputeWeightPanels;
  return compute(
      projection,
      offsets ? ProjectOffsets(offsets, layout.ZeroOffsetRow(), position_weight) : OffsetTable{},
      layout, sizes, penalise_large_scores, keys);
}

AttentionWeights ComputeAttentionWeights(const Tensor &projection, const OffsetTable &table,
                                         const AttentionLayout &layout, const HeadSizes &sizes,
                                         const Tensor &keys) {
  const OpScope scope("AttentionWeights");
  const auto compute = projection.GetDevice().IsGpu() ? ComputeWeightMatrices : ComputeWeightPanels;
  return compute(projection, table, layout, sizes, /*penalise_large_scores=*/false, keys);
}

AttentionWeights FlattenFirstHead(const AttentionWeights &weights) {
  const OpScope scope("AttentionWeights");
  return weights.values.GetDevice().IsGpu() ? FlattenWeightMatrices(weights)
                                            : FlattenWeightPanels(weights);
}

}  // namespace jebena
