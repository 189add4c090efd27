#pragma once

#include "model/zipformer/attention_modules.h"
#include "model/zipformer/norm_and_bypass.h"
#include "model/zipformer/zipformer_modules.h"

namespace jebena {

// Yao et al., "Zipformer" (ICLR 2024), Figure 2.
class ZipformerLayer {
 public:
  // `skip` is the probability that an utterance skips the whole layer.
  ZipformerLayer(const Scope &scope, const StackConfig &config, Index pos_dim,
                 const Schedule &skip);

  // input, result: [frames, dim].
  Tensor operator()(const Tensor &input, const StackFrames &frames, const Context &context) const;

 private:
  Site site_;
  AttentionWeightsModule attention_weights_;
  FeedForward feed_forward1_, feed_forward2_, feed_forward3_;
  NonlinearAttention nonlinear_attention_;
  SelfAttention self_attention1_, self_attention2_;
  ConvolutionModule convolution1_, convolution2_;
  BiasNormLayer norm_;
  BypassLayer middle_bypass_, final_bypass_;
  Balancer norm_balancer_, output_balancer_;
  Whitener output_whitener_;
};

}  // namespace jebena
