#include "nn/ops/position_products.h"

#include "device/profile.h"
#include "nn/ops/row_sums.h"

namespace jebena {
namespace {

// One utterance and head.
struct PositionBlock {
  const PositionProducts &whole;
  Index utterance, head;

  Index Length() const { return whole.layout.Queries().Length(utterance); }
  Index Dim() const { return whole.table.NumRows() / whole.num_heads; }

  MatrixRef Queries(const Tensor &projection) const {
    return HeadChannels(projection.AsMatrix().Cols(whole.first_col, whole.table.NumRows()),
                        whole.layout.Queries(), whole.num_heads, utterance, head);
  }
  MatrixRef Offsets(const MatrixRef &table) const {
    return table.Rows(head * Dim(), Dim()).Cols(whole.zero_offset + 1 - Length(), 2 * Length() - 1);
  }
  MatrixRef Products(const Tensor &products) const {
    MatrixRef rows = whole.layout.Head(products, 2 * whole.num_heads, utterance, 2 * head);
    rows.num_cols = 2 * Length() - 1;
    rows.stride *= 2;
    return rows;
  }
};

std::vector<PositionBlock> BlocksOf(const PositionProducts &whole) {
  std::vector<PositionBlock> blocks;
  for (Index u = 0; u < whole.layout.Queries().NumUtterances(); ++u) {
    for (Index h = 0; h < whole.num_heads && whole.layout.Queries().Length(u) > 0; ++h)
      blocks.push_back({whole, u, h});
  }
  return blocks;
}

// The profile gets only the work that is needed.
void MultiplyHalfInVain(Device &device, const std::vector<Gemm> &products) {
  device.MultiplyAll(products);
  for (const Gemm &product : products) CountFlops(-product.Flops() / 2);
}

}  // namespace

Tensor PositionProducts::Compute(const Tensor &projection) const {
  const Tensor rounded = table.InActivationType();
  Tensor result = Allocate();
  std::vector<Gemm> products;
  for (const PositionBlock &block : BlocksOf(*this))
    products.push_back(
        {block.Queries(projection), block.Offsets(rounded.AsMatrix()), block.Products(result)});
  MultiplyHalfInVain(table.GetDevice(), products);
  return result;
}

Tensor PositionProducts::Backward(const Tensor &projection, const Tensor &d_products,
                                  const Tensor &d_projection) const {
  const Tensor rounded = table.InActivationType();
  const Index num_rows = table.NumRows();
  Tensor d_tables = Tensor::Zeros(table.GetDevice(),
                                  {layout.Queries().NumUtterances(), num_rows, table.NumCols()});
  std::vector<Gemm> products;
  for (const PositionBlock &block : BlocksOf(*this)) {
    const MatrixRef gradient = block.Products(d_products);
    products.push_back(
        {gradient, block.Offsets(rounded.AsMatrix()).Transposed(), block.Queries(d_projection)});
    products.push_back(
        {block.Queries(projection).Transposed(), gradient,
         block.Offsets(d_tables.AsMatrix().Rows(block.utterance * num_rows, num_rows))});
  }
  MultiplyHalfInVain(table.GetDevice(), products);
  // The table is wide enough to give many tasks in one round.
  return SumRows(d_tables, table.GetShape(), Max(d_tables.Dim(0), Index{1}));
}

}  // namespace jebena
