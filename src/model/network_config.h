#pragma once

#include <string>
#include <vector>

#include "model/encoder_families.h"
#include "model/heads/head_options.h"

namespace jebena {

// What a user chooses of a network.
struct Architecture {
  std::string encoder = std::tuple_element_t<0, EncoderFamilies>::kName;
  bool causal = false;
  EncoderFamilies families{};  // Only the chosen one's settings count.
  Index decoder_dim = 512, joiner_dim = 512, context_size = 2;
  HeadOptions heads{};

  // "tiny", "small", "medium" or "large", for any encoder.
  static Architecture OfSize(const std::string &size);

  // For code that makes or imports one family.
  template <class Family>
  Family &Of() {
    return std::get<Family>(families);
  }
  template <class Family>
  const Family &Of() const {
    return std::get<Family>(families);
  }

  // These two are the chosen family's.
  TrainingPreset Training() const;
  bool ShapesNoTensor(const std::string &option) const;

  // With `chosen_only`, leaves out the options of the other families.
  void Register(OptionSet *options, bool chosen_only = false);
  void Check() const;
};

// The default is icefall's transducer: a stateless predictor, tanh in the joiner, and one token a
// frame. With LSTM layers it is NeMo's, whose joiner has ReLU.
struct TransducerConfig {
  Index lstm_layers = 0;
  Index max_symbols = 1;  // Tokens on one frame.
  // Of a token-and-duration transducer (TDT): the frames that a token or blank can move on by.
  std::vector<Index> durations{};

  bool IsStateless() const { return lstm_layers == 0; }
  void Check() const;
};

// All that fixes a network's tensors. A model file stores every option of its encoder, so that no
// later change of a default alters a stored model.
struct NetworkConfig {
  Architecture architecture;
  Index num_bins = 80;
  Index num_input_channels = 1;  // The static features and each order of deltas.
  Index vocab_size = 500;
  bool has_transducer = true, has_ctc = false;
  // Frames of icefall's padding that end a stream. Its models need them to give their last word.
  Index stream_padding = 0;
  TransducerConfig transducer{};

  static NetworkConfig Parse(const std::string &text, const std::string &origin);
  std::string ToText() const;
  void Check() const;

  std::unique_ptr<Encoder> BuildEncoder(const Scope &scope) const;
  Index InputDim() const { return num_bins * num_input_channels; }

 private:
  void Register(OptionSet *options, bool chosen_only);
};

}  // namespace jebena
