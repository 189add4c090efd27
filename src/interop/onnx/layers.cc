#include "interop/onnx/layers.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"

namespace jebena::to_onnx {

Module Module::operator/(const std::string &name) const {
  Module part = *this;
  part.prefix_ += name + ".";
  return part;
}

const Tensor &Module::Find(const std::string &name) const {
  const std::string full_name = prefix_ + name;
  const auto found = std::find_if(parameters_->begin(), parameters_->end(),
                                  [&](const NamedTensor &p) { return p.name == full_name; });
  JEBENA_CHECK(found != parameters_->end()) << "There is no parameter " << full_name << ".";
  return found->tensor;
}

Value Module::operator[](const std::string &name) const {
  const Tensor &tensor = Find(name);
  return graph_->Floats(tensor.GetShape(), tensor.ToHost(), prefix_ + name);
}

Value Module::Transposed(const std::string &name) const {
  const std::vector<float> weight = Find(name).ToHost();
  const Index num_outputs = SizeOf(name, 0), num_inputs = Size(weight) / num_outputs;
  std::vector<float> transposed(weight.size());
  for (Index o = 0; o < num_outputs; ++o)
    for (Index i = 0; i < num_inputs; ++i)
      transposed[i * num_outputs + o] = weight[o * num_inputs + i];
  return graph_->Floats({num_inputs, num_outputs}, transposed, prefix_ + name + ".transposed");
}

// A MatMul by a constant is what ONNX Runtime's quantiser looks for.
Value Linear(const Module &module, const Value &x) {
  return MatMul(x, module.Transposed("weight")) + module["bias"];
}

Value Conv(const Module &module, const Value &x, const ConvOptions &options) {
  const Index groups = options.is_depthwise ? module.SizeOf("weight", 0) : 1;
  return x.graph->Op("Conv", {x, module["weight"], module["bias"]},
                     {{"strides", options.strides}, {"pads", options.pads}, {"group", groups}});
}

Value FeaturesToImage(const Value &features, Index num_channels) {
  return SplitHeads(features, num_channels);
}

Value ImageToFrames(const Value &image) { return JoinHeads(image); }

Value Span::Mask(const Value &num_frames) const {
  const Value times = Range(num_frames);
  return IsLess(begin - 1, times) * IsLess(times, end);
}

Value Span::KeyBias(const Value &num_frames) const {
  // Not infinite, since an utterance with no frames would then have NaN for weights.
  return Unsqueeze((Mask(num_frames) - 1.0) * 1e9, {1, 2});
}

Value Span::FramesAt(const Value &x, const Value &times) const {
  const Value inside = Max(Min(times, end - 1), Max(begin, 0));
  return x.graph->Op("GatherND", {x, Unsqueeze(inside, {2})}, {{"batch_dims", Index{1}}});
}

Value SplitHeads(const Value &x, Index num_heads) {
  return Transpose(Reshape(x, {0, 0, num_heads, -1}), {0, 2, 1, 3});
}

Value JoinHeads(const Value &x) { return Reshape(Transpose(x, {0, 2, 1, 3}), {0, 0, -1}); }

Value AttentionShape::Offsets() const {
  return Unsqueeze(AsFloat(Range(num_queries + num_keys) + 1 - num_keys), {1});
}

// The scores are first made for all W offsets. That of query i and key j is in column
// j - i + Q - 1, for Q queries, and so at i (W - 1) + j + Q - 1 in the flattened matrix.
Value AttentionShape::PositionScores(const Value &queries, const Value &encodings,
                                     const Module &projection, Index num_heads) const {
  const Value projected = MatMul(encodings, projection.Transposed("weight"));
  const Value by_offset =
      MatMul(queries, Transpose(Reshape(projected, {0, num_heads, -1}), {1, 2, 0}));
  const Value flat = SliceAtRunTime(Reshape(by_offset, {0, 0, -1}), 2, num_queries - 1, -1);
  return SliceAtRunTime(ReshapeAtRunTime(flat, {0, 0, num_queries, -1}), 3, 0, num_keys);
}

Value Sinusoids(const Value &x, const std::vector<Sinusoid> &channels) {
  std::vector<float> frequencies, phases;
  for (const Sinusoid &channel : channels) {
    frequencies.push_back(static_cast<float>(channel.frequency));
    phases.push_back(channel.is_cosine ? static_cast<float>(M_PI / 2) : 0.0f);
  }
  const Ints shape{Size(channels)};
  return Apply("Sin", x * x.graph->Floats(shape, frequencies) + x.graph->Floats(shape, phases));
}

}  // namespace jebena::to_onnx
