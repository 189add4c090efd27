#pragma once

#include "device/row_function.h"
#include "tensor/saved.h"

namespace jebena {

struct ElementDropout;

// The results here are Recomputable (tensor/saved.h). In decoding, a result takes the place of an
// input that nothing else holds.

struct SwooshShape {
  float shift, offset;
};
constexpr SwooshShape kSwooshL{4, 0.035f}, kSwooshR{1, 0.313261687f};

// softplus(x - shift) - 0.08 x - offset, times mask(utterance, channel) if a mask is given.
Tensor Swoosh(const SwooshShape &shape, Tensor x, const Tensor &mask = {});
inline Tensor SwooshL(Tensor x, const Tensor &mask = {}) {
  return Swoosh(kSwooshL, std::move(x), mask);
}
inline Tensor SwooshR(Tensor x) { return Swoosh(kSwooshR, std::move(x)); }

// x sigmoid(x)
Tensor Swish(Tensor x);
// Dropout(Swish(x), dropout) in one pass.
Tensor Swish(Tensor x, const ElementDropout &dropout);
// Swish(x) for InferLinear, on the CPU.
RowFunction SwishRows(const Tensor &x);
Tensor Relu(Tensor x);
Tensor Tanh(Tensor x);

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

// Channels, kept for the backward pass.
struct SavedChannels {
  explicit SavedChannels(const Channels &x) : tensor(x.tensor), first(x.first), count(x.count) {}
  Channels Values() const { return {tensor.Values(), first, count}; }

  Saved tensor;
  Index first, count;
};

enum class GateFunction { kIdentity, kSigmoid, kTanh };

// value * function(gate), element by element. The two must not overlap.
Tensor Gate(const Channels &value, GateFunction function, const Channels &gate);

}  // namespace jebena
