#include "nn/ops/gpu_attention/weight_matrices.h"

#include <algorithm>
#include <optional>

#include "device/launch.h"
#include "nn/ops/gpu_attention/position_products.h"
#include "nn/ops/gpu_attention/softmax_kernels.h"
#include "tensor/tape.h"

namespace jebena {
namespace {

// The forward pass, and all that the backward pass needs of it.
class WeightMatrices {
 public:
  WeightMatrices(const Tensor &projection, const OffsetTable &table, const AttentionLayout &layout,
                 const HeadSizes &sizes, bool penalise_large_scores, const Tensor &stream_keys)
      : projection_(projection),
        table_(table),
        layout_(layout),
        num_heads_(sizes.num_heads),
        first_position_col_(2 * num_heads_ * sizes.query_dim),
        position_dim_(table.values ? sizes.position_dim : 0),
        heads_(layout.PaddedQueries(), 2 * num_heads_,
               Channels{projection, 0, first_position_col_}),
        weights_(layout.Allocate(num_heads_)),
        penalties_(penalise_large_scores ? layout.Allocate(num_heads_) : Tensor()) {
    const PaddedHeads keys =
        stream_keys ? PaddedHeads(layout.PaddedKeys(), num_heads_, Channels::All(stream_keys))
                    : heads_;
    std::vector<Gemm> products;
    for (Index u = 0; u < layout.Queries().NumUtterances(); ++u) {
      for (Index h = 0; h < num_heads_; ++h)
        products.push_back({heads_.Head(u, h),
                            keys.Head(u, stream_keys ? h : num_heads_ + h).Transposed(),
                            layout.Head(weights_, num_heads_, u, h)});
    }
    GetDevice().MultiplyAll(products);
    if (!stream_keys && position_dim_ >= PositionProducts::kLeastDim)
      products_.emplace(layout, num_heads_, PositionQueries(projection), table);
    const Tensor terms = products_ ? products_->Compute() : Tensor();
    LaunchOnGpu(
        GetDevice(), num_heads_ * projection.NumRows(),
        kernels::ScoresToWeights{layout.OnDevice(num_heads_), projection.NumRows(),
                                 weights_.GetView(), penalties_.GetView(), Positions(terms)});
  }

  const Tensor &Weights() const { return weights_; }

  void Backward(const Tensor &d_weights) const {
    Tensor d_projection = table_.values
                              ? Tensor::EmptyLike(projection_)
                              : Tensor::Zeros(GetDevice(), projection_.GetShape(),
                                              projection_.Type(), projection_.GetLayout());
    DifferentiateSoftmax(d_weights, d_projection);
    const PaddedHeads d_heads = heads_.EmptyLike();
    std::vector<Gemm> products;
    for (Index u = 0; u < layout_.Queries().NumUtterances(); ++u) {
      for (Index q = 0, k = num_heads_; q < num_heads_; ++q, ++k) {
        const MatrixRef d_scores = layout_.Head(d_weights, num_heads_, u, q);
        products.push_back({d_scores, heads_.Head(u, k), d_heads.Head(u, q)});
        products.push_back({d_scores.Transposed(), heads_.Head(u, q), d_heads.Head(u, k)});
      }
    }
    GetDevice().MultiplyAll(products);
    d_heads.CopyTo({d_projection, 0, first_position_col_});
    projection_.Grad().Add(std::move(d_projection));
  }

 private:
  Device &GetDevice() const { return projection_.GetDevice(); }

  Channels PositionQueries(const Tensor &projection) const {
    return {projection, first_position_col_, num_heads_ * position_dim_};
  }

  // `terms` are the position products or their gradient, if there are any.
  kernels::PositionTerm Positions(const Tensor &terms) const {
    if (products_ || !table_.values) return {{}, nullptr, 0, 0, 0, terms.GetView()};
    return {projection_.GetView(first_position_col_),
            table_.values.Data(),
            position_dim_,
            table_.values.NumCols(),
            table_.zero_offset,
            {}};
  }

  // Also gives the table, and the positional queries in d_projection, their gradients.
  void DifferentiateSoftmax(const Tensor &d_weights, const Tensor &d_projection) const {
    using Kernel = kernels::ScoresToWeightsBackward;
    constexpr Index kEnoughTasks = 1024;
    const Tensor d_terms = products_ ? products_->Zeros() : Tensor();
    const kernels::PositionTerm positions = Positions(d_terms);
    const Index num_queries = projection_.NumRows();
    const Index num_chunks = std::max<Index>(
        std::min(DivideRoundingUp(num_queries, Kernel::kQueries), kEnoughTasks / num_heads_), 1);
    const Shape shape{num_heads_ * positions.size, positions.num_offsets};
    const Tensor partial_sums = Tensor::Empty(GetDevice(), {num_chunks, NumElementsOf(shape)});
    Tensor d_table = Tensor::Empty(GetDevice(), shape);
    LaunchOnGpu(GetDevice(), num_heads_ * num_chunks,
                Kernel{layout_.OnDevice(num_heads_), num_queries, num_chunks, weights_.GetView(),
                       d_weights.GetView(), penalties_.GetView(), positions,
                       d_projection.GetView(first_position_col_), partial_sums.Data(),
                       GetDevice().TaskCounters(), d_table.Data()});
    if (products_) d_table = products_->Backward(d_terms, PositionQueries(d_projection));
    table_.values.Grad().Add(std::move(d_table));
  }

  Tensor projection_;
  OffsetTable table_;
  AttentionLayout layout_;
  Index num_heads_, first_position_col_, position_dim_;
  PaddedHeads heads_;  // Those of Q, then those of K.
  Tensor weights_, penalties_;
  std::optional<PositionProducts> products_;
};

}  // namespace

AttentionWeights ComputeWeightMatrices(const Tensor &projection, const OffsetTable &table,
                                       const AttentionLayout &layout, const HeadSizes &sizes,
                                       bool penalise_large_scores, const Tensor &keys) {
  JEBENA_CHECK(!table.values ||
               (table.zero_offset >= layout.ZeroOffsetRow() &&
                table.values.NumCols() >= table.zero_offset + layout.MaxRowSize()));
  const WeightMatrices matrices(projection, table, layout, sizes, penalise_large_scores, keys);
  return {WithBackward(matrices.Weights(), {projection.Grad(), table.values.Grad()},
                       [matrices](Tensor dy) { matrices.Backward(Writable(std::move(dy))); }),
          layout, sizes.num_heads};
}

AttentionWeights FlattenWeightMatrices(const AttentionWeights &weights) {
  const AttentionLayout &layout = weights.layout;
  const Tensor flat = layout.Zeros(1);
  LaunchOnGpu(flat.GetDevice(), layout.Queries().NumFrames(),
              kernels::SpreadOverNonZero{layout.OnDevice(weights.num_heads), layout.OnDevice(1),
                                         weights.values.GetView(), flat.GetView()});
  return {flat, layout, 1};
}

}  // namespace jebena
