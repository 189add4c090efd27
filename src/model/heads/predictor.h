#pragma once

#include <memory>
#include <vector>

#include "model/network_config.h"
#include "nn/layers/linear_layer.h"

namespace jebena {

// A transducer's model of the tokens so far, which icefall calls the decoder. Its first token is
// blank.
class Predictor {
 public:
  virtual ~Predictor() = default;

  // tokens: int64 [rows], with a layout.  Result: [rows, decoder_dim], each row from its token and
  // those before it in its utterance.
  virtual Tensor operator()(const Tensor &tokens, const Context &context) const = 0;

  // How many of the last tokens decide the result; 0 if all of them do. If it is not 0, a negative
  // token stands for "before the start".
  virtual Index ContextSize() const = 0;

  // For searches, which keep states without looking into them. This one precedes the first token.
  virtual std::vector<float> InitialState() const = 0;
  // Advances each row of `states` by its token.  Result: [rows, decoder_dim].
  virtual Tensor Step(const std::vector<Index> &tokens, Matrix *states) const = 0;
};

// Ghodsi et al. (ICASSP 2020): a function of the last few tokens alone. What precedes an
// utterance's first row counts as before the start.
std::unique_ptr<Predictor> MakeStatelessPredictor(const Scope &scope, const NetworkConfig &config);

// An embedding and LSTM layers, which start from zeros.
std::unique_ptr<Predictor> MakeLstmPredictor(const Scope &scope, const NetworkConfig &config);

}  // namespace jebena
