#include "nn/ops/attend.h"

#include "device/profile.h"
#include "nn/ops/cpu_attention/stored_weights.h"
#include "tensor/tape.h"

namespace jebena {

Tensor Attend(const AttentionWeights &weights, const Tensor &values, Index num_heads) {
  const OpScope scope("Attend");
  JEBENA_CHECK(num_heads <= weights.num_heads && values.NumCols() % num_heads == 0);
  if (!values.GetDevice().IsGpu()) return AttendWithPanels(weights, values, num_heads);

  const PaddedHeads padded(weights.layout.PaddedKeys(), num_heads, Channels::All(values));
  const Tensor y = Tensor::Frames(weights.layout.Queries(), {values.NumCols()});
  AttendPadded(weights, padded).CopyTo(Channels::All(y));
  const Gradient gradient = values.Grad();
  return WithBackward(y, {weights.values.Grad(), gradient}, [=](const Tensor &dy) {
    const PaddedHeads d_values = AttendPaddedBackward(
        weights, padded, {weights.layout.PaddedQueries(), num_heads, Channels::All(dy)});
    if (!gradient) return;
    Tensor term = gradient.NewTerm();
    d_values.CopyTo(Channels::All(term));
    gradient.Add(std::move(term));
  });
}

PaddedHeads AttendPadded(const AttentionWeights &weights, const PaddedHeads &values) {
  const Layout &queries = weights.layout.PaddedQueries();
  PaddedHeads y(queries, values.NumHeads(), values.Dim());
  std::vector<Gemm> products;
  for (Index u = 0; u < queries.NumUtterances(); ++u)
    for (Index h = 0; h < values.NumHeads(); ++h)
      products.push_back({weights.Head(u, h), values.Head(u, h), y.Head(u, h)});
  queries.GetDevice().MultiplyAll(products);
  return y;
}

PaddedHeads AttendPaddedBackward(const AttentionWeights &weights, const PaddedHeads &values,
                                 const PaddedHeads &dy) {
  // A first term that covers every head is written, not added: these tensors are large.
  const Gradient gradient = weights.values.Grad();
  const bool accumulate =
      gradient && (gradient.HasTerms() || values.NumHeads() < weights.num_heads);
  if (gradient && !accumulate) gradient.Add(gradient.NewTerm());
  const AttentionWeights d_weights{gradient ? gradient.Sum() : Tensor(), weights.layout,
                                   weights.num_heads};
  PaddedHeads d_values = values.EmptyLike();
  std::vector<Gemm> products;
  for (Index u = 0; u < weights.layout.Queries().NumUtterances(); ++u) {
    for (Index h = 0; h < values.NumHeads(); ++h) {
      products.push_back({weights.Head(u, h).Transposed(), dy.Head(u, h), d_values.Head(u, h)});
      if (gradient)
        products.push_back(
            {dy.Head(u, h), values.Head(u, h).Transposed(), d_weights.Head(u, h), accumulate});
    }
  }
  weights.values.GetDevice().MultiplyAll(products);
  return d_values;
}

}  // namespace jebena
