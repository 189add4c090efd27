#include "nn/ops/linear.h"

#include "device/profile.h"
#include "nn/ops/linear_inference.h"
#include "nn/ops/row_sums.h"
#include "nn/ops/shape_ops.h"
#include "tensor/tape.h"

namespace jebena {
namespace {

// `recall` gives x again in the backward pass.
Tensor Project(const Tensor &x, std::function<Tensor()> recall, const Tensor &weight,
               const Tensor &bias) {
  // A frozen layer takes training's product, so that freezing changes no rounding in the rest.
  if (!Tape::IsRecording()) return InferLinear({x}, weight, bias);
  if (Size(weight.GetShape()) != 2)
    return Project(x, std::move(recall), Reshape(weight, {weight.Dim(0), FrameSize(weight)}), bias);
  const OpScope scope("Linear");
  JEBENA_CHECK(!bias || bias.NumElements() == weight.NumRows());
  const Tensor y = Tensor::EmptyLike(x, weight.NumRows());
  x.GetDevice().Multiply({x.AsMatrix(), weight.AsFactor().Transposed(), y.AsMatrix(),
                          /*accumulate=*/false, bias ? bias.Data() : nullptr});
  const Gradient dx = x.Grad();
  if (!weight.Grad()) recall = nullptr;
  return WithBackward(y, {dx, weight.Grad(), bias.Grad()},
                      [=, recall = std::move(recall)](const Tensor &dy) mutable {
                        if (bias.Grad()) bias.Grad().Add(ColumnSums(dy));
                        if (recall)
                          weight.Grad().AddProduct(dy.AsFactor().Transposed(), recall().AsMatrix());
                        recall = nullptr;  // So dx can take the memory of x, which is in the cache.
                        if (dx) dx.AddProduct(dy.AsFactor(), weight.AsMatrix());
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
