#include "nn/ops/linear.h"

#include "device/cpu/cpu_linear.h"
#include "device/cpu/int8_linear.h"
#include "device/profile.h"
#include "nn/ops/row_sums.h"
#include "nn/ops/shape_ops.h"
#include "tensor/tape.h"

namespace jebena {
namespace {

// Inference has kernels of its own, which suit few rows too.
void InferOnCpu(const Tensor &x, const Tensor &weight, const Tensor &bias, const Tensor &y) {
  JEBENA_CHECK_EQ(x.NumCols(), weight.NumCols());
  const LinearProblem problem{
      x.Data(), bias ? bias.Data() : nullptr, y.Data(), x.NumRows(), x.NumCols(), y.NumCols()};
  CountFlops(2.0 * y.NumElements() * x.NumCols());
  if (weight.AsInt8() != nullptr) return LinearOnCpu(problem, *weight.AsInt8());
  const bool has_frames = x.GetLayout() && x.Dim(0) > 0;
  LinearOnCpu(problem, weight.Data(),
              has_frames ? x.NumRows() / x.Dim(0) * x.GetLayout().MaxLength() : x.NumRows());
}

// `recall` gives x again in the backward pass.
Tensor Project(const Tensor &x, std::function<Tensor()> recall, const Tensor &weight,
               const Tensor &bias) {
  if (Size(weight.GetShape()) != 2)
    return Project(x, std::move(recall), Reshape(weight, {weight.Dim(0), FrameSize(weight)}), bias);
  const OpScope scope(weight.AsInt8() != nullptr ? "Linear (int8)" : "Linear");
  JEBENA_CHECK(!bias || bias.NumElements() == weight.NumRows());
  Tensor y = Tensor::EmptyLike(x, weight.NumRows());
  // A frozen layer takes training's product, so that freezing changes no rounding in the rest.
  if (x.GetDevice().IsHost() && !Tape::IsRecording()) {
    InferOnCpu(x, weight, bias, y);
    return y;
  }
  x.GetDevice().Multiply({x.AsMatrix(), weight.AsMatrix().Transposed(), y.AsMatrix(),
                          /*accumulate=*/false, bias ? bias.Data() : nullptr});
  const Gradient dx = x.Grad();
  if (!weight.Grad()) recall = nullptr;
  return WithBackward(y, {dx, weight.Grad(), bias.Grad()},
                      [=, recall = std::move(recall)](const Tensor &dy) mutable {
                        if (bias.Grad()) bias.Grad().Add(ColumnSums(dy));
                        if (recall)
                          weight.Grad().AddProduct(dy.AsMatrix().Transposed(), recall().AsMatrix());
                        recall = nullptr;  // So dx can take the memory of x, which is in the cache.
                        if (dx) dx.AddProduct(dy.AsMatrix(), weight.AsMatrix());
                      });
}

}  // namespace

Tensor Linear(const Tensor &x, const Tensor &weight, const Tensor &bias) {
  return Project(
      x, [x] { return x; }, weight, bias);
}

Tensor Linear(const Recomputed &x, const Tensor &weight, const Tensor &bias) {
  return Project(x.compute(), x.compute, weight, bias);
}

}  // namespace jebena
