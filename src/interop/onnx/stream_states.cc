#include "interop/onnx/stream_states.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace jebena::to_onnx {
namespace {

constexpr Index kEmbedChannels = 128, kEmbedFrames = 3;

// The last size follows the features for a transducer, but is 19 for CTC.
std::vector<Dim> EmbedDims() { return {"N", kEmbedChannels, kEmbedFrames, "embed_bins"}; }

LayerCaches MakeLayerCaches(Graph *graph, const StackConfig &stack, Index left_frames,
                            Index number) {
  using Order = Cache::Order;
  const auto cache = [&](const char *name, Order order, Index num_frames, Index dim) {
    return Cache(graph, fmt::format("cached_{}_{}", name, number), order, num_frames, dim);
  };
  const Index value_dim = stack.num_heads * stack.value_head_dim, reach = stack.kernel_size / 2;
  return {cache("key", Order::kTimeFirst, left_frames, stack.num_heads * stack.query_head_dim),
          cache("nonlin_attn", Order::kOneHead, left_frames, 3 * stack.dim / 4),
          cache("val1", Order::kTimeFirst, left_frames, value_dim),
          cache("val2", Order::kTimeFirst, left_frames, value_dim),
          cache("conv1", Order::kChannelsFirst, reach, stack.dim),
          cache("conv2", Order::kChannelsFirst, reach, stack.dim)};
}

}  // namespace

Cache::Cache(Graph *graph, const std::string &name, Order order, Index num_frames, Index dim)
    : order_(order), num_frames_(num_frames) {
  if (order == Order::kTimeFirst) dims_ = {num_frames, "N", dim};
  if (order == Order::kOneHead) dims_ = {Index{1}, "N", num_frames, dim};
  if (order == Order::kChannelsFirst) dims_ = {"N", dim, num_frames};
  input_ = graph->Input(name, Type::kFloat, dims_);
}

Value Cache::Extend(const Value &x, Index chunk_frames) {
  const Index time_axis = order_ == Order::kChannelsFirst ? 2 : 1;
  Value cached = input_;
  if (order_ == Order::kTimeFirst) cached = Transpose(cached, {1, 0, 2});
  if (order_ == Order::kOneHead) cached = Apply("Squeeze", cached, x.graph->Integers({0}));

  Value extended = Concat({cached, x}, time_axis);
  output_ = Slice(extended, time_axis, chunk_frames, chunk_frames + num_frames_);
  if (order_ == Order::kTimeFirst) output_ = Transpose(output_, {1, 0, 2});
  if (order_ == Order::kOneHead) output_ = Unsqueeze(output_, {0});
  return extended;
}

void Cache::AddOutput() const {
  input_.graph->Output("new_" + input_.name, output_, Type::kFloat, dims_);
}

StreamStates::StreamStates(Graph *graph, const ZipformerConfig &config, const Chunking &chunking)
    : chunking_(chunking), layers_(config.NumStacks()) {
  std::map<std::string, Ints> sizes;
  Index num_layers = 0;
  for (Index s = 0; s < config.NumStacks(); ++s) {
    const StackConfig stack = config.Stack(s);
    const Index left_frames = chunking.Downsampled(stack.downsampling_factor).LeftFrames();
    for (Index layer = 0; layer < stack.num_layers; ++layer)
      layers_[s].push_back(MakeLayerCaches(graph, stack, left_frames, num_layers++));
    sizes["num_encoder_layers"].push_back(stack.num_layers);
    sizes["encoder_dims"].push_back(stack.dim);
    sizes["cnn_module_kernels"].push_back(stack.kernel_size);
    sizes["left_context_len"].push_back(left_frames);
    sizes["query_head_dims"].push_back(stack.query_head_dim);
    sizes["value_head_dims"].push_back(stack.value_head_dim);
    sizes["num_heads"].push_back(stack.num_heads);
  }
  for (const auto &[key, list] : sizes)
    graph->SetMetadata(key, fmt::format("{}", fmt::join(list, ",")));
  next_history_ = history_ = graph->Input("embed_states", Type::kFloat, EmbedDims());
  processed_ = graph->Input("processed_lens", Type::kInt64, {"N"});
}

Index StreamStates::MaxHistory(Index num_bins) {
  return kEmbedChannels * kEmbedFrames * std::min<Index>(((num_bins - 1) / 2 - 1) / 2, 19) /
         num_bins;
}

Frames StreamStates::WithHistory(const Value &window, Index num_rows, Index num_bins) {
  Value rows = window;
  if (num_rows > 0) {
    const Index size = num_rows * num_bins, shift = 2 * chunking_.size;
    const Value flat = Reshape(history_, {0, -1});
    rows = Concat({Reshape(Slice(flat, 1, 0, size), {0, num_rows, num_bins}), window}, 1);
    const Value kept = Reshape(Slice(rows, 1, shift, shift + num_rows), {0, -1});
    next_history_ = Apply("Reshape", Concat({kept, Slice(flat, 1, size, kToTheEnd)}, 1),
                          Apply("Shape", history_));
  }
  return {rows, {NumPastFrames() * -2 + num_rows, SizeOf(rows, 1)}};
}

void StreamStates::AddOutputs() const {
  for (const std::vector<LayerCaches> &stack : layers_)
    for (const LayerCaches &layer : stack)
      for (const Cache *cache : {&layer.keys, &layer.nonlinear_attention, &layer.values1,
                                 &layer.values2, &layer.convolution1, &layer.convolution2})
        cache->AddOutput();
  Graph &graph = *history_.graph;
  graph.Output("new_embed_states", next_history_, Type::kFloat, EmbedDims());
  graph.Output("new_processed_lens", processed_ + chunking_.size, Type::kInt64, {"N"});
}

}  // namespace jebena::to_onnx
