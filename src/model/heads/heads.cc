#include "model/heads/heads.h"

#include "model/heads/head_families.h"

namespace jebena {

TransducerHead::TransducerHead(const Scope &scope, const NetworkConfig &network, Index encoder_dim)
    : config(network.transducer),
      predictor(MakePredictor(scope / "decoder", network)),
      encoder_proj(scope / "joiner.encoder_proj", {network.architecture.joiner_dim, encoder_dim},
                   0.25f),
      decoder_proj(scope / "joiner.decoder_proj",
                   {network.architecture.joiner_dim, network.architecture.decoder_dim}, 0.25f),
      output(scope / "joiner.output_linear",
             {network.vocab_size + Size(config.durations), network.architecture.joiner_dim}) {
  if (!config.IsStateless()) return;
  simple_am_proj.emplace(scope / "simple_am_proj", Shape{network.vocab_size, encoder_dim}, 0.25f);
  simple_lm_proj.emplace(scope / "simple_lm_proj",
                         Shape{network.vocab_size, network.architecture.decoder_dim}, 0.25f);
}

Tensor TransducerHead::Logits(const Tensor &sums) const {
  return output(config.IsStateless() ? Tanh(sums) : Relu(sums));
}

}  // namespace jebena
