#pragma once

#include <memory>
#include <optional>

#include "model/heads/predictor.h"
#include "nn/layers/linear_layer.h"

namespace jebena {

// logits(t, u) = output(f(encoder_proj(encoder(t)) + decoder_proj(predictor(u)))), with f as
// TransducerConfig says. The logits are the vocabulary's, and then those of any durations.
struct TransducerHead {
  TransducerHead(const Scope &scope, const NetworkConfig &network, Index encoder_dim);

  Index VocabSize() const { return output.weight.NumRows() - Size(config.durations); }
  bool IsRecurrent() const { return predictor->ContextSize() == 0; }
  // `sums` are the argument of f.
  Tensor Logits(const Tensor &sums) const;

  TransducerConfig config;
  std::unique_ptr<const Predictor> predictor;
  LinearLayer encoder_proj, decoder_proj, output;
  // The additive joiner that chooses the prune windows. Only a stateless head has one.
  std::optional<LinearLayer> simple_am_proj, simple_lm_proj;
};

// Token scores for each frame, which CTC and MMI train.
class CtcHead {
 public:
  virtual ~CtcHead() = default;

  // Logits, [frames, vocabulary]. A stream passes its frames a chunk at a time.
  virtual Tensor operator()(const Tensor &encoded, const Context &context) const = 0;
};

// Dropout and one linear layer.
std::unique_ptr<CtcHead> MakeLinearCtcHead(const Scope &scope, const NetworkConfig &config,
                                           Index encoder_dim);

}  // namespace jebena
