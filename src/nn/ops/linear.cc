#include "nn/ops/linear.h"

#include "device/profile.h"
#include "nn/ops/linear_inference.h"
#include "nn/ops/row_sums.h"
#include "nn/ops/shape_ops.h"
#include "tensor/tape.h"

namespace jebena {

Tensor Linear(const Tensor &x, const Tensor &weight, const Tensor &bias) {
  // A frozen layer takes training's product, so that freezing changes no rounding in the rest.
  if (!Tape::IsRecording()) return InferLinear({x}, weight, bias);
  if (Size(weight.GetShape()) != 2)
    return Linear(x, Reshape(weight, {weight.Dim(0), FrameSize(weight)}), bias);
  const OpScope scope("Linear");
  JEBENA_CHECK(!bias || bias.NumElements() == weight.NumRows());
  const Tensor y = Tensor::EmptyLike(x, weight.NumRows());
  x.GetDevice().Multiply({x.AsMatrix(), weight.AsFactor().Transposed(), y.AsMatrix(),
                          /*accumulate=*/false, bias ? bias.Data() : nullptr});
  const auto backward = [weight, bias, dx = x.Grad(),
                         saved = weight.Grad() ? Saved(x) : Saved()](const Tensor &dy) mutable {
    // A GPU sums the bias's gradient within the weight's product.
    const Tensor d_bias =
        bias.Grad() && saved && dy.GetDevice().IsGpu() ? bias.Grad().NewTerm() : Tensor();
    if (bias.Grad() && !d_bias) bias.Grad().Add(ColumnSums(dy));
    if (saved)
      weight.Grad().AddProduct(dy.AsFactor().Transposed(), saved.AsStored().AsMatrix(),
                               d_bias ? d_bias.Data() : nullptr);
    if (d_bias) bias.Grad().Add(d_bias);
    saved = {};  // So dx can take the memory of x, which is in the cache.
    if (dx) dx.AddProduct(dy.AsFactor(), weight.AsMatrix());
  };
  return WithBackward(y, {x.Grad(), weight.Grad(), bias.Grad()}, backward);
}

}  // namespace jebena
