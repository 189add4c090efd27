#include "interop/onnx/zipformer_graph.h"

#include <algorithm>
#include <cmath>
#include <optional>

namespace jebena::to_onnx {
namespace {

constexpr Index kConvNextReach = 3;

Value SwooshL(const Value &x) { return Apply("Softplus", x - 4.0) - x * 0.08 - 0.035; }
Value SwooshR(const Value &x) { return Apply("Softplus", x - 1.0) - x * 0.08 - 0.313261687; }

Value BiasNorm(const Module &module, const Value &x) {
  const Value centred = x - module["bias"];
  return x * (Apply("Exp", module["log_scale"]) / Sqrt(Mean(centred * centred, -1)));
}

Value Bypass(const Module &module, const Value &before, const Value &after) {
  return before + (after - before) * module["bypass_scale"];
}

// A stream's image already reaches beyond the chunk on both sides, and so needs no padding in time.
Value ConvNext(const Module &module, const Value &image, const Span &span, bool is_stream) {
  const Index padding = is_stream ? 0 : kConvNextReach;
  Value x = image * Unsqueeze(span.Mask(SizeOf(image, 2)), {1, 3});
  x = Conv(module / "depthwise_conv", x, {{1, 1}, {padding, 3, padding, 3}, /*is_depthwise=*/true});
  x = Transpose(x, {0, 2, 3, 1});
  x = Linear(module / "pointwise_conv2", SwooshL(Linear(module / "pointwise_conv1", x)));
  return (is_stream ? Slice(image, 2, kConvNextReach, -kConvNextReach) : image) +
         Transpose(x, {0, 3, 1, 2});
}

// From 100 Hz to 50 Hz. The result's span is of no use in a stream, whose frames are all real.
Frames Subsampling(const Module &module, const NetworkConfig &network, const Frames &features,
                   bool is_stream) {
  Value x = FeaturesToImage(features.values, network.num_input_channels);
  x = SwooshR(Conv(module / "conv.0", x, {/*strides=*/{1, 1}, /*pads=*/{0, 1, 0, 1}}));
  x = SwooshR(Conv(module / "conv.4", x, {/*strides=*/{2, 2}, /*pads=*/{0, 0, 0, 0}}));
  x = SwooshR(Conv(module / "conv.7", x, {/*strides=*/{1, 2}, /*pads=*/{0, 0, 0, 0}}));
  const Span span{features.span.begin / 2, Max((features.span.end - 7) / 2, 0)};
  if (network.architecture.Of<ZipformerConfig>().convnext)
    x = ConvNext(module / "convnext", x, span, is_stream);
  return {BiasNorm(module / "out_norm", Linear(module / "out", ImageToFrames(x))), span};
}

// A weighted mean of each `factor` frames. An utterance's last frame fills its last group.
Frames Downsample(const Module &module, const Frames &input, Index dim, bool is_stream) {
  const Index factor = module.SizeOf("bias", 0);
  Value x = input.values;
  if (!is_stream)
    x = input.span.FramesAt(x, Range((SizeOf(x, 1) + (factor - 1)) / factor * factor));
  x = Reshape(x, {0, -1, factor, dim}) * Unsqueeze(Softmax(module["bias"]), {1});
  return {Reshape(Sum(x, 2), {0, 0, dim}),
          {input.span.begin, (input.span.end + (factor - 1)) / factor}};
}

Value Upsample(const Value &x, Index factor, const Value &num_frames) {
  return Gather(x, 1, Range(num_frames) / factor);
}

// cos and sin of the multiples of atan(2 pi g / dim), with
// g = sign(r) sqrt(dim) ln(1 + |r| / sqrt(dim)); the last entry is 1.
Value CompactEncodings(const Value &offsets, Index dim) {
  const double root = std::sqrt(static_cast<double>(dim));
  const Value compressed =
      Apply("Sign", offsets) * Apply("Log", Apply("Abs", offsets) / root + 1.0);
  std::vector<Sinusoid> channels;
  for (Index c = 0; c + 1 < dim; ++c) {
    const Index multiple = c / 2 + 1;
    channels.push_back({static_cast<double>(multiple), /*is_cosine=*/c % 2 == 0});
  }
  channels.push_back({/*frequency=*/0, /*is_cosine=*/true});
  return Sinusoids(Apply("Atan", compressed * (2 * M_PI / root)), channels);
}

// What the layers of a stack know of its frames.
struct StackFrames {
  AttentionShape attention;
  Value encodings, key_bias;
  Value chunk_frames;         // [N or 1, 1]. A whole utterance is one chunk.
  std::optional<Value> mask;  // [N, 1, T], for whole utterances.
  Index stream_frames = 0;    // In a stream's chunk.
};

StackFrames DescribeUtterances(const Frames &frames, Index pos_dim) {
  const Value count = SizeOf(frames.values, 1);
  const AttentionShape attention{count, count};
  return {attention, CompactEncodings(attention.Offsets(), pos_dim), frames.span.KeyBias(count),
          frames.span.end, Unsqueeze(frames.span.Mask(count), {1})};
}

// Until the caches have filled, their first frames are hidden.
StackFrames DescribeChunk(const StreamStates &stream, Index factor, Index pos_dim) {
  const Chunking chunking = stream.GetChunking().Downsampled(factor);
  const Value num_past = stream.NumPastFrames() / factor;
  Graph &graph = *num_past.graph;
  const AttentionShape attention{graph.Integer(chunking.size),
                                 graph.Integer(chunking.LeftFrames() + chunking.size)};
  const Span keys{-num_past + chunking.LeftFrames(), attention.num_keys};
  return {attention,
          CompactEncodings(attention.Offsets(), pos_dim),
          keys.KeyBias(attention.num_keys),
          Unsqueeze(attention.num_queries, {0, 1}),
          std::nullopt,
          chunking.size};
}

class ZipformerLayer {
 public:
  // `caches` is null for whole utterances.
  ZipformerLayer(Module module, const StackConfig &config, const StackFrames &frames,
                 LayerCaches *caches)
      : module_(std::move(module)), config_(config), frames_(frames), caches_(caches) {}

  // Yao et al., "Zipformer" (ICLR 2024), Figure 2.
  Value operator()(const Value &input) const {
    const Value weights = AttentionWeights(module_ / "self_attn_weights", input);
    Value x = input + FeedForward(module_ / "feed_forward1", input);
    x = x + NonlinearAttention(module_ / "nonlin_attention", x, weights);
    x = x + SelfAttention(module_ / "self_attn1", x, weights, &LayerCaches::values1);
    x = x + Convolution(module_ / "conv_module1", x, &LayerCaches::convolution1);
    x = x + FeedForward(module_ / "feed_forward2", x);
    x = Bypass(module_ / "bypass_mid", input, x);
    x = x + SelfAttention(module_ / "self_attn2", x, weights, &LayerCaches::values2);
    x = x + Convolution(module_ / "conv_module2", x, &LayerCaches::convolution2);
    x = x + FeedForward(module_ / "feed_forward3", x);
    return Bypass(module_ / "bypass", input, BiasNorm(module_ / "norm", x));
  }

 private:
  using Slot = Cache LayerCaches::*;

  Value WithLeftContext(const Value &x, Slot slot) const {
    return caches_ != nullptr ? (caches_->*slot).Extend(x, frames_.stream_frames) : x;
  }

  // [N, heads, queries, keys]
  Value AttentionWeights(const Module &module, const Value &x) const {
    const Index heads = config_.num_heads, key_dim = heads * config_.query_head_dim;
    const Value projection = Linear(module / "in_proj", x);
    const Value queries = SplitHeads(Part(projection, 0, key_dim), heads);
    const Value keys =
        SplitHeads(WithLeftContext(Part(projection, 1, key_dim), &LayerCaches::keys), heads);
    const Value position_queries = SplitHeads(Slice(projection, -1, 2 * key_dim, kToTheEnd), heads);
    const Value by_content = MatMul(queries, Transpose(keys, {0, 1, 3, 2}));
    const Value by_position = frames_.attention.PositionScores(position_queries, frames_.encodings,
                                                               module / "linear_pos", heads);
    return Softmax(by_content + by_position + frames_.key_bias);
  }

  static Value FeedForward(const Module &module, const Value &x) {
    return Linear(module / "out_proj", SwooshL(Linear(module / "in_proj", x)));
  }

  Value NonlinearAttention(const Module &module, const Value &x, const Value &weights) const {
    const Index size = 3 * config_.dim / 4;
    const Value projection = Linear(module / "in_proj", x);
    const Value gate = Tanh(Part(projection, 0, size));
    const Value values =
        WithLeftContext(Part(projection, 1, size) * gate, &LayerCaches::nonlinear_attention);
    const Value attended = MatMul(Gather(weights, 1, x.graph->Integer(0)), values);
    return Linear(module / "out_proj", attended * Part(projection, 2, size));
  }

  Value SelfAttention(const Module &module, const Value &x, const Value &weights, Slot slot) const {
    const Value values = WithLeftContext(Linear(module / "in_proj", x), slot);
    return Linear(module / "out_proj",
                  JoinHeads(MatMul(weights, SplitHeads(values, config_.num_heads))));
  }

  Value Convolution(const Module &module, const Value &input, Slot slot) const {
    const Value projection = Linear(module / "in_proj", input);
    const Value gate = Sigmoid(Part(projection, 1, config_.dim));
    Value x = SwapTimeAndChannels(Part(projection, 0, config_.dim) * gate);
    if (frames_.mask) x = x * *frames_.mask;
    x = config_.causal ? ChunkCausalConv(module / "depthwise_conv", x, slot)
                       : CentredConv(module / "depthwise_conv", x);
    return Linear(module / "out_proj", SwooshR(SwapTimeAndChannels(x)));
  }

  Value CentredConv(const Module &module, const Value &x) const {
    const Index reach = config_.kernel_size / 2;
    return Conv(module, x, {{1}, {reach, reach}, /*is_depthwise=*/true});
  }

  Value ChunkCausalConv(const Module &module, const Value &x, Slot slot) const {
    const Index padding = caches_ != nullptr ? 0 : config_.kernel_size / 2;
    const Value past = Conv(module / "causal_conv", WithLeftContext(x, slot),
                            {{1}, {padding, 0}, /*is_depthwise=*/true});
    const Value inside = CentredConv(module / "chunkwise_conv", x);
    return past + inside * EdgeGain(module["chunkwise_conv_scale"]);
  }

  // gain(i) = 1 + scale(0, i) + scale(1, i - n + width) in a chunk of n frames, a term being 0
  // outside 0..width-1.  scale: [2, channels, width].  Result: [N or 1, channels, T].
  Value EdgeGain(const Value &scale) const {
    const Index width = config_.kernel_size;
    const Value bordered = Pad(scale, {0, 0, 1, 0, 0, 1});
    const auto term = [&](Index edge, const Value &places) {
      const Value columns = Min(Max(places + 1, 0), width + 1);
      const Value table = Gather(bordered, 0, scale.graph->Integer(edge));
      return Transpose(Gather(table, 1, columns), {1, 0, 2});
    };
    const Value times = Unsqueeze(Range(frames_.attention.num_queries), {0});
    const Value left = term(0, times);
    return left + term(1, times - frames_.chunk_frames + width) + 1.0;
  }

  Module module_;
  const StackConfig &config_;
  const StackFrames &frames_;
  LayerCaches *caches_;
};

Value ZipformerStack(const Module &module, const NetworkConfig &network, Index index,
                     const Frames &input, StreamStates *stream) {
  const auto &zipformer = network.architecture.Of<ZipformerConfig>();
  const StackConfig config = zipformer.Stack(index, network.architecture.causal);
  const Index factor = config.downsampling_factor;
  const Frames slow =
      factor > 1 ? Downsample(module / "downsample", input, config.dim, stream != nullptr) : input;
  const StackFrames frames = stream != nullptr ? DescribeChunk(*stream, factor, zipformer.pos_dim)
                                               : DescribeUtterances(slow, zipformer.pos_dim);
  const Module layers = (factor > 1 ? module / "encoder" : module) / "layers";
  Value x = slow.values;
  for (Index layer = 0; layer < config.num_layers; ++layer)
    x = ZipformerLayer(layers / std::to_string(layer), config, frames,
                       stream != nullptr ? &stream->Layer(index, layer) : nullptr)(x);
  if (factor == 1) return x;
  return Bypass(module / "out_combiner", input.values,
                Upsample(x, factor, SizeOf(input.values, 1)));
}

}  // namespace

Frames Zipformer(const Module &root, const NetworkConfig &network, const Frames &features,
                 StreamStates *stream) {
  const auto &config = network.architecture.Of<ZipformerConfig>();
  auto [x, span] = Subsampling(root / "encoder_embed", network, features, stream != nullptr);
  Value latest = x;  // Each channel from the last stack so far that is wide enough to have it.
  Index dim = config.Stack(0).dim, widest = dim;
  for (Index index = 0; index < config.NumStacks(); ++index) {
    const Index stack_dim = config.Stack(index).dim;
    if (stack_dim < dim) x = Slice(x, -1, 0, stack_dim);
    if (stack_dim > dim) x = Pad(x, {0, 0, 0, 0, 0, stack_dim - dim});
    dim = stack_dim;
    x = ZipformerStack(root / "encoder.encoders" / std::to_string(index), network, index, {x, span},
                       stream);
    latest = dim < widest ? Concat({x, Slice(latest, -1, dim, widest)}, -1) : x;
    widest = std::max(widest, dim);
  }
  return Downsample(root / "encoder.downsample_output", {latest, span}, widest, stream != nullptr);
}

Index ZipformerHistoryRows(const ZipformerConfig &config) {
  return config.convnext ? 2 * kConvNextReach : 0;
}

}  // namespace jebena::to_onnx
