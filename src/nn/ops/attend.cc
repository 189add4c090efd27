#include "nn/ops/attend.h"

#include "device/profile.h"
#include "nn/ops/cpu_attention/stored_weights.h"
#include "tensor/tape.h"

namespace jebena {

Tensor Attend(const AttentionWeights &weights, const Tensor &values, Index num_heads) {
  const OpScope scope("Attend");
  JEBENA_CHECK(num_heads <= weights.num_heads && values.NumCols() % num_heads == 0);
  if (!values.GetDevice().IsGpu()) return AttendWithPanels(weights, values, num_heads);

  const Index num_utterances = values.GetLayout().NumUtterances();
  const auto part = [num_heads](const Tensor &x, Index u, Index h) {
    return HeadChannels(x.AsMatrix(), x.GetLayout(), num_heads, u, h);
  };
  const Tensor y = Tensor::Frames(weights.layout.Queries(), {values.NumCols()});
  std::vector<Gemm> products;
  for (Index u = 0; u < num_utterances; ++u)
    for (Index h = 0; h < num_heads; ++h)
      products.push_back({weights.Head(u, h), part(values, u, h), part(y, u, h)});
  y.GetDevice().MultiplyAll(products);

  return WithBackward(y, {weights.values.Grad(), values.Grad()}, [=](const Tensor &dy) {
    // A first term that covers every head is written, not added: these tensors are large.
    const Gradient gradient = weights.values.Grad();
    const bool accumulate = gradient && (gradient.HasTerms() || num_heads < weights.num_heads);
    if (gradient && !accumulate) gradient.Add(gradient.NewTerm());
    const AttentionWeights d_weights{gradient ? gradient.Sum() : Tensor(), weights.layout,
                                     weights.num_heads};
    Tensor d_values = Tensor::EmptyLike(values);
    std::vector<Gemm> gradients;
    for (Index u = 0; u < num_utterances; ++u) {
      for (Index h = 0; h < num_heads; ++h) {
        gradients.push_back(
            {weights.Head(u, h).Transposed(), part(dy, u, h), part(d_values, u, h)});
        if (gradient)
          gradients.push_back(
              {part(dy, u, h), part(values, u, h).Transposed(), d_weights.Head(u, h), accumulate});
      }
    }
    dy.GetDevice().MultiplyAll(gradients);
    values.Grad().Add(std::move(d_values));
  });
}

}  // namespace jebena
