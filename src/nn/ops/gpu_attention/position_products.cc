#include "nn/ops/gpu_attention/position_products.h"

#include "device/launch.h"
#include "device/profile.h"
#include "nn/ops/row_sums.h"

namespace jebena {
namespace kernels {

// A task is a row of the padded table.
struct PadOffsetTable {
  const float *table;
  View padded;
  Index num_offsets, dim, padded_dim;

  JEBENA_KERNEL(Index offset) {
    lanes.For(padded.stride, [&](Index c) {
      const Index i = c % padded_dim;
      lanes.Row(padded, offset)[c] = offset < num_offsets && i < dim
                                         ? table[(c / padded_dim * dim + i) * num_offsets + offset]
                                         : 0.0f;
    });
  }
};

// A task is a row of the table.
struct UnpadOffsetTable {
  const float *padded;
  float *table;
  Index num_offsets, dim, padded_dim, stride;

  JEBENA_KERNEL(Index c) {
    const float *column = padded + c / dim * padded_dim + c % dim;
    lanes.For(num_offsets,
              [&](Index offset) { table[c * num_offsets + offset] = column[offset * stride]; });
  }
};

}  // namespace kernels

namespace {

// The profile gets only the work that is needed.
void MultiplyHalfInVain(Device &device, const std::vector<Gemm> &products) {
  device.MultiplyAll(products);
  for (const Gemm &product : products) CountFlops(-product.Flops() / 2);
}

}  // namespace

PositionProducts::PositionProducts(const AttentionLayout &layout, Index num_heads,
                                   const Channels &queries, const OffsetTable &table)
    : layout_(layout), queries_(layout.PaddedQueries(), num_heads, queries), table_(table) {
  Device &device = table.values.GetDevice();
  const Index num_offsets = table.values.NumCols(), width = queries_.Values().NumCols();
  padded_table_ = Tensor::Empty(device, {num_offsets + 2 * AttentionRows::kPadding, width},
                                device.ActivationType());
  LaunchOnGpu(device, padded_table_.NumRows(),
              kernels::PadOffsetTable{table.values.Data(), padded_table_.GetView(), num_offsets,
                                      queries_.Dim(), width / num_heads});
}

MatrixRef PositionProducts::Offsets(const MatrixRef &table, Index utterance, Index head) const {
  const Index size = table.num_cols / queries_.NumHeads();
  return table
      .Rows(table_.zero_offset + 1 - layout_.Queries().Length(utterance),
            2 * layout_.PaddedQueries().Length(utterance))
      .Cols(head * size, size);
}

MatrixRef PositionProducts::Products(const Tensor &products, Index utterance, Index head) const {
  MatrixRef rows = layout_.Head(products, 2 * queries_.NumHeads(), utterance, 2 * head);
  rows.num_cols *= 2;
  rows.stride *= 2;
  return rows;
}

Tensor PositionProducts::Compute() const {
  Tensor result = layout_.Allocate(2 * queries_.NumHeads());
  std::vector<Gemm> products;
  for (Index u = 0; u < layout_.Queries().NumUtterances(); ++u) {
    for (Index h = 0; h < queries_.NumHeads(); ++h)
      products.push_back({queries_.Head(u, h), Offsets(padded_table_.AsMatrix(), u, h).Transposed(),
                          Products(result, u, h)});
  }
  MultiplyHalfInVain(result.GetDevice(), products);
  return result;
}

// The grouped call cannot widen, so each utterance's share of the table's gradient is rounded to
// the activations' type before they are summed.
Tensor PositionProducts::Backward(const Tensor &d_products, const Channels &d_queries) const {
  Device &device = d_products.GetDevice();
  const Index num_utterances = layout_.Queries().NumUtterances();
  const Index num_rows = padded_table_.NumRows(), width = padded_table_.NumCols();
  const Tensor shares =
      Tensor::Zeros(device, {num_utterances, num_rows, width}, padded_table_.Type());
  const PaddedHeads d_padded = queries_.EmptyLike();
  std::vector<Gemm> products;
  for (Index u = 0; u < num_utterances; ++u) {
    for (Index h = 0; h < queries_.NumHeads(); ++h) {
      const MatrixRef gradient = Products(d_products, u, h);
      products.push_back({gradient, Offsets(padded_table_.AsMatrix(), u, h), d_padded.Head(u, h)});
      products.push_back({gradient.Transposed(), queries_.Head(u, h),
                          Offsets(shares.AsMatrix().Rows(u * num_rows, num_rows), u, h)});
    }
  }
  MultiplyHalfInVain(device, products);
  d_padded.CopyTo(d_queries);
  const Tensor sums = ColumnSums(shares.Alias({num_utterances, num_rows * width}));
  Tensor d_table = Tensor::EmptyLike(table_.values);
  LaunchOnGpu(device, d_table.NumRows(),
              kernels::UnpadOffsetTable{sums.Data(), d_table.Data(), d_table.NumCols(),
                                        queries_.Dim(), width / queries_.NumHeads(), width});
  return d_table;
}

}  // namespace jebena
