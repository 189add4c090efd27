#include "model/heads/heads.h"

#include <cmath>

#include "nn/masks.h"
#include "nn/token_ops.h"

namespace jebena {

StatelessDecoder::StatelessDecoder(const Scope &scope, const NetworkConfig &config)
    : embedding_(scope.Parameter("embedding.weight",
                                 {config.vocab_size, config.architecture.decoder_dim},
                                 {Init::kNormal, 1})),
      embedding_balancer_(scope / "balancer", {0, 1, 0.5, 1}, 0.05),
      output_balancer_(scope / "balancer2", {0, 1, 0.5, 1}, 0.05) {
  constexpr Index kGroupSize = 4;
  const Index context_size = config.architecture.context_size;
  if (context_size == 1) return;
  filter_ = scope.Parameter(
      "conv.weight", {embedding_.NumCols(), kGroupSize, context_size},
      {Init::kUniform, 1 / std::sqrt(static_cast<float>(kGroupSize * context_size))});
}

Tensor StatelessDecoder::operator()(const Tensor &tokens, const Context &context) const {
  Tensor x = Embed(tokens, embedding_);
  embedding_balancer_(x, context);
  if (!filter_) return x;
  x = Relu(GroupedCausalConv(x, filter_));
  output_balancer_(x, context);
  return x;
}

TransducerHead::TransducerHead(const Scope &scope, const NetworkConfig &config, Index encoder_dim)
    : decoder(scope / "decoder", config),
      encoder_proj(scope / "joiner.encoder_proj", {config.architecture.joiner_dim, encoder_dim},
                   0.25f),
      decoder_proj(scope / "joiner.decoder_proj",
                   {config.architecture.joiner_dim, config.architecture.decoder_dim}, 0.25f),
      output(scope / "joiner.output_linear", {config.vocab_size, config.architecture.joiner_dim}),
      simple_am_proj(scope / "simple_am_proj", {config.vocab_size, encoder_dim}, 0.25f),
      simple_lm_proj(scope / "simple_lm_proj", {config.vocab_size, config.architecture.decoder_dim},
                     0.25f) {}

CtcHead::CtcHead(const Scope &scope, const NetworkConfig &config, Index encoder_dim)
    : dropout_site_((scope / "ctc_output.0").GetSite()),
      output_(scope / "ctc_output.1", {config.vocab_size, encoder_dim}) {}

Tensor CtcHead::operator()(const Tensor &encoded, const Context &context) const {
  return output_(Dropout(encoded, context, dropout_site_, 0.1f));
}

}  // namespace jebena
