#pragma once

#include <string>
#include <vector>

#include "interop/onnx/ops.h"
#include "tensor/named_tensor.h"

// What the families of encoder share. Frames are [N, T, channels], for a batch of N utterances.
namespace jebena::to_onnx {

// The parameters under one prefix of the model file's names. The graph stores those that are used.
class Module {
 public:
  Module(Graph *graph, const std::vector<NamedTensor> &parameters)
      : graph_(graph), parameters_(&parameters) {}

  Module operator/(const std::string &name) const;
  Value operator[](const std::string &name) const;
  // A weight [outputs, inputs, 1...] as [inputs, outputs].
  Value Transposed(const std::string &name) const;
  Index SizeOf(const std::string &name, Index axis) const { return Find(name).Dim(axis); }

 private:
  const Tensor &Find(const std::string &name) const;

  Graph *graph_;
  const std::vector<NamedTensor> *parameters_;
  std::string prefix_;
};

// Over the last axis. It also serves for pointwise convolutions.
Value Linear(const Module &module, const Value &x);

// Each list has an entry for each axis after the channels; `pads` then a second, for its end.
struct ConvOptions {
  Ints strides, pads;
  bool is_depthwise = false;
};
// x: [N, channels, T] or [N, channels, T, bins].
Value Conv(const Module &module, const Value &x, const ConvOptions &options);

// [N, T, channels] to [N, channels, T], and back.
inline Value SwapTimeAndChannels(const Value &x) { return Transpose(x, {0, 2, 1}); }
// Features [N, T, channels x bins] as an image [N, channels, T, bins].
Value FeaturesToImage(const Value &features, Index num_channels);
// An image as frames [N, T, channels x bins].
Value ImageToFrames(const Value &image);

// Part `index` of the last axis, cut into parts of `size`.
inline Value Part(const Value &x, Index index, Index size) {
  return Slice(x, -1, index * size, (index + 1) * size);
}

// The frames begin <= t < end of each utterance that are real, and not padding. Both broadcast to
// int64 [N, 1], and one has that shape.
struct Span {
  Value begin, end;

  // [N, num_frames]: 1.0 inside the span, and 0.0 outside.
  Value Mask(const Value &num_frames) const;
  // [N, 1, 1, num_frames]: added to attention's scores, it hides the keys outside the span.
  Value KeyBias(const Value &num_frames) const;
  // The frames of x at `times`, where the span's first and last frames repeat beyond it.
  Value FramesAt(const Value &x, const Value &times) const;
};

// A padded batch.
struct Frames {
  Value values;
  Span span;
};

// [N, T, heads x size] to [N, heads, T, size], and back.
Value SplitHeads(const Value &x, Index num_heads);
Value JoinHeads(const Value &x);

// The queries are the last of the keys.
struct AttentionShape {
  Value num_queries, num_keys;

  // float [num_queries + num_keys, 1]: key - query, rising from 1 - num_keys.
  Value Offsets() const;
  // result(n, h, i, j) = queries(n, h, i) . (weight encodings(j - i))(h)
  // queries: [N, heads, num_queries, size].  encodings: a row for each of Offsets().
  Value PositionScores(const Value &queries, const Value &encodings, const Module &projection,
                       Index num_heads) const;
};

// sin(x frequency(c) + phase(c)) for each channel c.  x: [rows, 1].
struct Sinusoid {
  double frequency;
  bool is_cosine;
};
Value Sinusoids(const Value &x, const std::vector<Sinusoid> &channels);

}  // namespace jebena::to_onnx
