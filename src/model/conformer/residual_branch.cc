#include "model/conformer/residual_branch.h"

#include "nn/ops/linear_inference.h"
#include "nn/ops/masks.h"
#include "nn/ops/residual.h"

namespace jebena {

Tensor ResidualBranch::Begin(const LinearLayer &first) const {
  if (TakesOverOps(first.weight)) return InferLinear({x, norm.Rows(x)}, first.weight, first.bias);
  return first(norm(x, context));
}

Tensor ResidualBranch::End(const Tensor &hidden, const LinearLayer &last) const {
  if (TakesOverOps(last.weight))
    return InferLinear({hidden}, last.weight, last.bias, {x, half ? 0.5f : 1.0f});
  return AddBranch(x, Dropout(last(hidden), context, dropout_site, context.dropout), half);
}

Tensor ResidualBranch::EndAfterSwish(Tensor hidden, const LinearLayer &last,
                                     const ElementDropout *dropout) const {
  if (TakesOverOps(last.weight))
    return InferLinear({hidden, SwishRows(hidden)}, last.weight, last.bias,
                       {x, half ? 0.5f : 1.0f});
  return End(dropout != nullptr ? Swish(std::move(hidden), *dropout) : Swish(std::move(hidden)),
             last);
}

}  // namespace jebena
