#pragma once

#include "tensor/tensor.h"

namespace jebena {

// With a row for each utterance.
struct LstmState {
  Tensor hidden;  // Activations.
  Tensor cell;    // float32
};

// The recurrence of an LSTM layer, along each utterance:
//   [i | f | g | o] = inputs(t) + weight h(t - 1)
//   c(t) = sigmoid(f) c(t - 1) + sigmoid(i) tanh(g),   h(t) = sigmoid(o) tanh(c(t))
// inputs: [rows, 4 dim], the projected input with its bias.  weight: [4 dim, dim].
// Result: h, [rows, dim]. It starts from zeros; or from `state`, which takes no gradient, and is
// changed to the last one in place.
Tensor Lstm(const Tensor &inputs, const Tensor &weight, const LstmState *state = nullptr);

}  // namespace jebena
