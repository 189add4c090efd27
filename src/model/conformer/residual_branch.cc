#include "model/conformer/residual_branch.h"

#include "nn/ops/linear_inference.h"
#include "nn/ops/masks.h"
#include "nn/ops/residual.h"

namespace jebena {

Tensor ResidualBranch::Begin(const Tensor &weight, const Tensor &bias) const {
  if (TakesOverOps(weight)) return InferLinear({x, norm.Rows(x)}, weight, bias);
  return Linear(norm(x, context), weight, bias);
}

Tensor ResidualBranch::End(const Tensor &hidden, const Tensor &weight, const Tensor &bias) const {
  if (TakesOverOps(weight)) return InferLinear({hidden}, weight, bias, {x, half ? 0.5f : 1.0f});
  return AddBranch(x, Dropout(Linear(hidden, weight, bias), context, dropout_site, context.dropout),
                   half);
}

Tensor ResidualBranch::EndAfterSwish(Tensor hidden, const Weights &last,
                                     const ElementDropout *dropout) const {
  if (TakesOverOps(last.weight))
    return InferLinear({hidden, SwishRows(hidden)}, last.weight, last.bias,
                       {x, half ? 0.5f : 1.0f});
  return End(dropout != nullptr ? Swish(std::move(hidden), *dropout) : Swish(std::move(hidden)),
             last.weight, last.bias);
}

}  // namespace jebena
