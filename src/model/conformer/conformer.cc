#include "model/conformer/conformer.h"

#include <cmath>

#include "model/conformer/front_ends.h"
#include "nn/layers/relative_attention.h"
#include "nn/ops/masks.h"
#include "tensor/tape.h"

namespace jebena {
namespace {

constexpr Site kInputDropoutSite = RandomKey::Hash("encoder_embed");
constexpr Site kOffsetDropoutSite = RandomKey::Hash("encoder_pos");

// A mask that scales every utterance alike.
Tensor ConstantMask(const Layout &layout, Index num_cols, float value) {
  return Tensor::FromHost(layout.GetDevice(), {layout.NumUtterances(), num_cols},
                          std::vector<float>(layout.NumUtterances() * num_cols, value));
}

Tensor Recomputed(const ConformerLayer &layer, const Tensor &x, const ConformerFrames &frames,
                  const Context &context) {
  return RecomputeLayer(x, [&layer, frames, context](const Tensor &input, bool is_again) {
    Context own = context;
    own.updates_statistics = !is_again;
    return layer(input, frames, own);
  });
}

}  // namespace

ConformerLayer::ConformerLayer(const Scope &scope, const ConformerConfig &config)
    : dropout_site_(scope.GetSite()),
      feed_forward1_(scope / "feed_forward_macaron", config),
      attention_(scope / "self_attn", config),
      convolution_(scope / "conv_module", config),
      feed_forward2_(scope / "feed_forward", config),
      feed_forward1_norm_(scope / "norm_ff_macaron", config.dim),
      attention_norm_(scope / "norm_mha", config.dim),
      convolution_norm_(scope / "norm_conv", config.dim),
      feed_forward2_norm_(scope / "norm_ff", config.dim),
      final_norm_(scope / "norm_final", config.dim) {}

Tensor ConformerLayer::operator()(Tensor x, const ConformerFrames &frames,
                                  const Context &context) const {
  Site site = dropout_site_;
  x = feed_forward1_({x, feed_forward1_norm_, context, ++site, frames.half});
  x = attention_({x, attention_norm_, context, ++site}, frames);
  x = convolution_({x, convolution_norm_, context, ++site});
  x = feed_forward2_({x, feed_forward2_norm_, context, ++site, frames.half});
  return final_norm_(x, context);
}

Conformer::Conformer(const Scope &scope, const ConformerConfig &config, const EncoderInput &input)
    : scales_input_(config.scales_input),
      front_end_(MakeConformerFrontEnd(scope, config, input)),
      has_frozen_front_end_(scope.NumVariables() == 0) {
  if (config.has_final_norm) output_norm_.emplace(scope / "after_norm", config.dim);
  const Index before_layers = scope.NumVariables();
  for (Index layer = 0; layer < config.num_layers; ++layer) {
    layers_.emplace_back((scope / "encoder.layers").Copy(layer), config);
    if (has_frozen_front_end_ && num_frozen_layers_ == layer &&
        scope.NumVariables() == before_layers)
      ++num_frozen_layers_;
  }
}

Tensor Conformer::Embed(const Tensor &features, const Context &context) const {
  Tensor x = (*front_end_)(features, context);
  const Index dim = OutputDim();
  if (scales_input_)
    x = ApplyMask(x, ConstantMask(x.GetLayout(), dim, std::sqrt(static_cast<float>(dim))));
  return Dropout(x, context, kInputDropoutSite, context.dropout);
}

ConformerFrames Conformer::FramesOf(const Tensor &x, const Context &context,
                                    bool keeps_offsets) const {
  ConformerFrames frames{{x.GetLayout(), x.GetLayout()}, {}, ConstantMask(x.GetLayout(), 1, 0.5f)};
  if (!keeps_offsets)
    frames.offsets =
        EncodeOffsetsAsSinusoids(frames.layout, OutputDim(), context, kOffsetDropoutSite);
  return frames;
}

Tensor Conformer::operator()(const Tensor &features, const Context &context) const {
  if (context.training || num_frozen_layers_ < Size(layers_))
    return OtherLayers(FrozenLayers(features), context);
  Tensor x = Embed(features, context);
  const ConformerFrames frames = FramesOf(x, context, /*keeps_offsets=*/true);
  for (const ConformerLayer &layer : layers_) x = layer(x, frames, context);
  return OtherLayers(x, context);
}

// Offsets are not kept, since a training step's memory and rounding may not depend on earlier ones.
Tensor Conformer::FrozenLayers(const Tensor &features) const {
  if (!has_frozen_front_end_) return features;
  const PausedTape paused;
  const Context decoding;
  Tensor x = Embed(features, decoding);
  if (num_frozen_layers_ == 0) return x;
  const ConformerFrames frames = FramesOf(x, decoding, /*keeps_offsets=*/false);
  for (Index i = 0; i < num_frozen_layers_; ++i) x = layers_[i](x, frames, decoding);
  return x;
}

Tensor Conformer::OtherLayers(const Tensor &input, const Context &context) const {
  Tensor x = has_frozen_front_end_ ? input : Embed(input, context);
  if (num_frozen_layers_ < Size(layers_)) {
    const ConformerFrames frames = FramesOf(x, context, /*keeps_offsets=*/false);
    for (Index i = num_frozen_layers_; i < Size(layers_); ++i)
      x = context.recomputes_layers ? Recomputed(layers_[i], x, frames, context)
                                    : layers_[i](x, frames, context);
  }
  return output_norm_ ? (*output_norm_)(x, context) : x;
}

}  // namespace jebena
