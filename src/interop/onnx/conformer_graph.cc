#include "interop/onnx/conformer_graph.h"

#include <cmath>

namespace jebena::to_onnx {
namespace {

constexpr double kNormEpsilon = 1e-5;

Value Swish(const Value &x) { return x * Sigmoid(x); }

Value LayerNorm(const Module &module, const Value &x) {
  const Value centred = x - Mean(x, -1);
  const Value normalised = centred / Sqrt(Mean(centred * centred, -1) + kNormEpsilon);
  return normalised * module["weight"] + module["bias"];
}

Value BatchNorm(const Module &module, const Value &x) {
  const Value scale = module["weight"] / Sqrt(module["running_var"] + kNormEpsilon);
  return (x - module["running_mean"]) * scale + module["bias"];
}

// Two full convolutions of stride 2, with no padding.
Frames FourfoldFrontEnd(const Module &root, const NetworkConfig &network, const Frames &features) {
  Value x = FeaturesToImage(features.values, network.num_input_channels);
  if (network.architecture.Of<ConformerConfig>().norm == NormKind::kBatch) {
    // Its parameters have the bins outermost.
    x = BatchNorm(root / "feat_batchnorm", Reshape(Transpose(x, {0, 2, 3, 1}), {0, 0, -1}));
    x = Transpose(Reshape(x, {0, 0, -1, network.num_input_channels}), {0, 3, 1, 2});
  }
  const Module module = root / "encoder_embed";
  const ConvOptions halving{/*strides=*/{2, 2}, /*pads=*/{0, 0, 0, 0}};
  x = Relu(Conv(module / "conv.0", x, halving));
  x = Relu(Conv(module / "conv.2", x, halving));
  return {Linear(module / "out", ImageToFrames(x)),
          {features.span.begin, Max((features.span.end - 3) / 4, 0)}};
}

// FastConformer's three padded convolutions of stride 2, of which the last two are separable.
Frames EightfoldFrontEnd(const Module &module, const Frames &features) {
  Span span = features.span;
  const auto halve = [&](const std::string &name, const Value &image, bool is_depthwise) {
    const Value masked = image * Unsqueeze(span.Mask(SizeOf(image, 2)), {1, 3});
    span.end = (span.end + 1) / 2;
    return Conv(module / name, masked, {/*strides=*/{2, 2}, /*pads=*/{1, 1, 1, 1}, is_depthwise});
  };
  const ConvOptions pointwise{/*strides=*/{1, 1}, /*pads=*/{0, 0, 0, 0}};
  Value x = Relu(halve("conv.0", FeaturesToImage(features.values, 1), false));
  x = Relu(Conv(module / "conv.3", halve("conv.2", x, true), pointwise));
  x = Relu(Conv(module / "conv.6", halve("conv.5", x, true), pointwise));
  // This weight has the bins outermost.
  return {Linear(module / "linear", Reshape(Transpose(x, {0, 2, 3, 1}), {0, 0, -1})), span};
}

// sin(r w_0), cos(r w_0), sin(r w_1), ..., with w_m = 10000^(-2m / dim) and r = query - key.
Value SinusoidalEncodings(const Value &offsets, Index dim) {
  std::vector<Sinusoid> channels(dim);
  for (Index c = 0; c < dim; ++c)
    channels[c] = {std::pow(10000.0, -static_cast<double>(c - c % 2) / dim), c % 2 == 1};
  return Sinusoids(-offsets, channels);
}

// The layers differ only in their parameters.
class ConformerLayers {
 public:
  ConformerLayers(const ConformerConfig &config, const Span &span, const Value &num_frames)
      : config_(config),
        attention_{num_frames, num_frames},
        encodings_(SinusoidalEncodings(attention_.Offsets(), config.dim)),
        key_bias_(span.KeyBias(num_frames)),
        mask_(Unsqueeze(span.Mask(num_frames), {2})) {}

  // Gulati et al., "Conformer" (Interspeech 2020), Figure 1.
  Value operator()(const Module &layer, Value x) const {
    const auto norm = [&](const std::string &name) { return LayerNorm(layer / name, x); };
    x = x + FeedForward(layer / "feed_forward_macaron", norm("norm_ff_macaron")) * 0.5;
    x = x + Attention(layer / "self_attn", norm("norm_mha"));
    x = x + Convolution(layer / "conv_module", norm("norm_conv"));
    x = x + FeedForward(layer / "feed_forward", norm("norm_ff")) * 0.5;
    return norm("norm_final");
  }

 private:
  static Value FeedForward(const Module &module, const Value &x) {
    return Linear(module / "3", Swish(Linear(module / "0", x)));
  }

  Value Attention(const Module &module, const Value &x) const {
    const Index heads = config_.num_heads;
    const Value projection = Linear(module / "in_proj", x);
    const auto part = [&](Index i) { return SplitHeads(Part(projection, i, config_.dim), heads); };
    const Value queries = part(0), keys = part(1), values = part(2);
    const auto biased_queries = [&](const std::string &bias) {
      return (queries + Unsqueeze(module[bias], {1})) *
             std::sqrt(static_cast<double>(heads) / config_.dim);
    };
    const Value content_queries = biased_queries("pos_bias_u");
    const Value by_content = MatMul(content_queries, Transpose(keys, {0, 1, 3, 2}));
    const Value by_position = attention_.PositionScores(biased_queries("pos_bias_v"), encodings_,
                                                        module / "linear_pos", heads);
    const Value weights = Softmax(by_content + by_position + key_bias_);
    return Linear(module / "out_proj", JoinHeads(MatMul(weights, values)));
  }

  Value Convolution(const Module &module, const Value &input) const {
    const Index reach = config_.kernel_size / 2;
    const Value both = Linear(module / "pointwise_conv1", input);
    const Value gate = Sigmoid(Part(both, 1, config_.dim));
    Value x = SwapTimeAndChannels(Part(both, 0, config_.dim) * gate * mask_);
    x = SwapTimeAndChannels(
        Conv(module / "depthwise_conv", x, {{1}, {reach, reach}, /*is_depthwise=*/true}));
    x = (config_.norm == NormKind::kBatch ? BatchNorm : LayerNorm)(module / "norm", x);
    return Linear(module / "pointwise_conv2", Swish(x));
  }

  const ConformerConfig &config_;
  AttentionShape attention_;
  Value encodings_, key_bias_, mask_;
};

}  // namespace

Frames Conformer(const Module &root, const NetworkConfig &network, const Frames &features) {
  const auto &config = network.architecture.Of<ConformerConfig>();
  auto [x, span] = config.subsampling == 4 ? FourfoldFrontEnd(root, network, features)
                                           : EightfoldFrontEnd(root / "encoder_embed", features);
  if (config.scales_input) x = x * std::sqrt(static_cast<double>(config.dim));
  const ConformerLayers layers(config, span, SizeOf(x, 1));
  for (Index layer = 0; layer < config.num_layers; ++layer)
    x = layers(root / "encoder.layers" / std::to_string(layer), x);
  return {config.has_final_norm ? LayerNorm(root / "after_norm", x) : x, span};
}

}  // namespace jebena::to_onnx
