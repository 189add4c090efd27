#include "model/conformer/conformer.h"

#include <cmath>

#include "model/conformer/front_ends.h"
#include "nn/layers/relative_attention.h"
#include "nn/ops/masks.h"

namespace jebena {
namespace {

constexpr Site kInputDropoutSite = RandomKey::Hash("encoder_embed");
constexpr Site kOffsetDropoutSite = RandomKey::Hash("encoder_pos");

// A mask that scales every utterance alike.
Tensor ConstantMask(const Layout &layout, Index num_cols, float value) {
  return Tensor::FromHost(layout.GetDevice(), {layout.NumUtterances(), num_cols},
                          std::vector<float>(layout.NumUtterances() * num_cols, value));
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
    : scales_input_(config.scales_input), front_end_(MakeConformerFrontEnd(scope, config, input)) {
  if (config.has_final_norm) output_norm_.emplace(scope / "after_norm", config.dim);
  for (Index layer = 0; layer < config.num_layers; ++layer)
    layers_.emplace_back((scope / "encoder.layers").Copy(layer), config);
}

Tensor Conformer::operator()(const Tensor &features, const Context &context) const {
  Tensor x = (*front_end_)(features, context);
  const Index dim = OutputDim();
  ConformerFrames frames{{x.GetLayout(), x.GetLayout()}, {}, ConstantMask(x.GetLayout(), 1, 0.5f)};
  if (!layers_.front().HasConstantWeights())
    frames.offsets = EncodeOffsetsAsSinusoids(frames.layout, dim, context, kOffsetDropoutSite);
  if (scales_input_)
    x = ApplyMask(x, ConstantMask(x.GetLayout(), dim, std::sqrt(static_cast<float>(dim))));
  x = Dropout(x, context, kInputDropoutSite, context.dropout);
  for (const ConformerLayer &layer : layers_) x = layer(x, frames, context);
  return output_norm_ ? (*output_norm_)(x, context) : x;
}

}  // namespace jebena
