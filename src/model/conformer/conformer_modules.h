#pragma once

#include "model/network_config.h"
#include "nn/attention_layout.h"
#include "nn/batch_norm.h"
#include "nn/layers.h"

// The parts of a Conformer, under the names of icefall's. Unless said otherwise, the input and the
// result are [frames, dim].

namespace jebena {

class NormLayer {
 public:
  NormLayer(const Scope &scope, Index dim, NormKind kind = NormKind::kLayer);
  Tensor operator()(const Tensor &x, const Context &context) const;

  // Such tensors are stored and averaged with the parameters, but no optimiser may change them.
  static bool IsRunningStatistic(const std::string &name);

 private:
  Tensor weight_, bias_;
  ChannelStatistics running_;  // Of batch norm alone.
};

// Two convolutions of stride 2: features [frames, InputDim()] at 100 Hz to frames at 25 Hz.
class ConformerFrontEnd {
 public:
  // `scope` is the network's.
  ConformerFrontEnd(const Scope &scope, const NetworkConfig &config);
  Tensor operator()(const Tensor &features, const Context &context) const;

  static Index OutputFrames(Index frames);

 private:
  Index num_input_channels_;
  std::optional<NormLayer> feature_norm_;
  Weights first_, second_, out_;
};

class ConformerFeedForward {
 public:
  ConformerFeedForward(const Scope &scope, const ConformerConfig &config);
  Tensor operator()(const Tensor &x, const Context &context) const;

 private:
  Site dropout_site_;
  LinearLayer expand_, contract_;
};

// What all layers share for one batch.
struct ConformerFrames {
  AttentionLayout layout;
  Tensor offsets;  // From EncodeOffsetsAsSinusoids.
  Tensor half;     // 0.5 for each utterance, as a mask.
};

class ConformerAttention {
 public:
  ConformerAttention(const Scope &scope, const ConformerConfig &config);
  Tensor operator()(const Tensor &x, const ConformerFrames &frames) const;

 private:
  Tensor in_weight_, in_bias_, out_weight_, out_bias_;
  Tensor position_weight_, content_bias_, position_bias_;
};

class ConformerConvolution {
 public:
  ConformerConvolution(const Scope &scope, const ConformerConfig &config);
  Tensor operator()(const Tensor &x, const Context &context) const;

 private:
  LinearLayer expand_;
  Weights depthwise_;
  NormLayer norm_;
  LinearLayer contract_;
};

}  // namespace jebena
