#pragma once

#include "tensor/tensor.h"

namespace jebena {

struct ElementDropout;

// softplus(x - 4) - 0.08 x - 0.035, times mask(utterance, channel) if a mask is given.
Tensor SwooshL(const Tensor &x, const Tensor &mask = {});
// softplus(x - 1) - 0.08 x - 0.313261687
Tensor SwooshR(const Tensor &x);

// x sigmoid(x)
Tensor Swish(const Tensor &x);
// Dropout(Swish(x), dropout) in one pass.
Tensor Swish(const Tensor &x, const ElementDropout &dropout);
Tensor Relu(const Tensor &x);
Tensor Tanh(const Tensor &x);

// Consecutive channels of a tensor.
struct Channels {
  Tensor tensor;
  Index first, count;

  static Channels All(const Tensor &x) { return {x, 0, x.NumCols()}; }
  // Part `index` of `num_parts` equal ones.
  static Channels Part(const Tensor &x, Index index, Index num_parts) {
    return {x, index * (x.NumCols() / num_parts), x.NumCols() / num_parts};
  }
  View GetView() const { return tensor.GetView(first); }
};

enum class GateFunction { kIdentity, kSigmoid, kTanh };

// value * function(gate), element by element. The two must not overlap.
Tensor Gate(const Channels &value, GateFunction function, const Channels &gate);

}  // namespace jebena
