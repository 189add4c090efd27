#include "nn/ops/linear_inference.h"

#include "device/profile.h"
#include "tensor/tape.h"

namespace jebena {

bool TakesOverOps(const Tensor &weight) {
  return !Tape::IsRecording() && weight.Packed() != nullptr;
}

Tensor InferLinear(const RowsOf &x, const Tensor &weight, const Tensor &bias,
                   const Residual &residual) {
  const PackedWeight *packed = weight.Packed();
  const OpScope scope(packed == nullptr            ? "Linear"
                      : weight.AsInt8() != nullptr ? "Linear (int8)"
                                                   : "Linear (bf16)");
  const Tensor &source = x.source;
  const Index num_outputs = weight.Dim(0);
  JEBENA_CHECK_EQ(num_outputs * source.NumCols(), weight.NumElements());
  JEBENA_CHECK(!bias || bias.NumElements() == num_outputs);
  Tensor y = Tensor::EmptyLike(source, num_outputs);
  JEBENA_CHECK(!residual.x || residual.x.GetShape() == y.GetShape());
  PackedWeight stored;
  if (packed == nullptr) {
    // A constant that a CPU left unpacked is too narrow to gain from lower precision.
    const Tensor matrix = weight.Alias({num_outputs, source.NumCols()});
    stored.matrix =
        weight.IsConstant() && !source.GetDevice().IsGpu() ? matrix.AsMatrix() : matrix.AsFactor();
  }

  LinearProduct product{source.AsMatrix(), y.AsMatrix(), packed != nullptr ? packed : &stored,
                        bias ? bias.Data() : nullptr, source.NumRows()};
  if (source.GetLayout() && source.Dim(0) > 0)
    product.rows_of_one = source.NumRows() / source.Dim(0) * source.GetLayout().MaxLength();
  product.compute_x = x.compute;
  product.residual = residual.x ? residual.x.Data() : nullptr;
  product.scale = residual.scale;
  source.GetDevice().Project(product);
  return y;
}

}  // namespace jebena
