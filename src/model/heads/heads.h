#pragma once

#include "model/network_config.h"
#include "nn/layers.h"

namespace jebena {

// The stateless decoder: a function of the last few tokens alone.
class StatelessDecoder {
 public:
  StatelessDecoder(const Scope &scope, const NetworkConfig &config);

  // tokens: int64 [rows]; a negative one stands for "before the start", as does whatever precedes
  // an utterance's first row.  Result: [rows, decoder_dim], each row from its token and those
  // before.
  Tensor operator()(const Tensor &tokens, const Context &context) const;

 private:
  Tensor embedding_, filter_;
  Balancer embedding_balancer_, output_balancer_;
};

// logits(t, u) = output(tanh(encoder_proj(encoder(t)) + decoder_proj(decoder(u)))).
struct TransducerHead {
  TransducerHead(const Scope &scope, const NetworkConfig &config, Index encoder_dim);

  StatelessDecoder decoder;
  LinearLayer encoder_proj, decoder_proj, output;
  LinearLayer simple_am_proj,
      simple_lm_proj;  // The additive joiner that chooses the prune windows.
};

class CtcHead {
 public:
  CtcHead(const Scope &scope, const NetworkConfig &config, Index encoder_dim);

  // Logits, [frames, vocabulary].
  Tensor operator()(const Tensor &encoded, const Context &context) const;

 private:
  Site dropout_site_;
  LinearLayer output_;
};

}  // namespace jebena
